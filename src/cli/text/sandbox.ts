// What `agents add` and `agents edit` say about an agent's sandbox.
import type { AgentWithSettings } from '../agent-settings.ts';

/** `isRepository` is whether its directory is in one, if that is known. */
export function sandboxLines({ name, sandbox, settings }: AgentWithSettings, isRepository?: boolean): string[] {
  if (!sandbox) return [];
  const confined = 'It runs in a sandbox: it writes only where it works, and cannot read the rest of your home.';
  const commits = `In a repository, it edits the files and you commit them. To let it commit on branches of its own: wilco agents edit ${name} --worktree`;
  return isRepository !== false && !settings?.worktree ? [confined, commits] : [confined];
}

export const sandboxWarnings = ({ name, sandbox }: AgentWithSettings): string[] =>
  sandbox
    ? []
    : [
        `${name} has no sandbox, so what it runs can reach all your files, your keys and your network. To confine it: wilco agents edit ${name} --sandbox`,
      ];
