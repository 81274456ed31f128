// What `agents add` and `agents edit` say about where an agent works.
import type { AgentWithSettings } from '../agent-settings.ts';

export const sandboxLines = ({ sandbox }: AgentWithSettings): string[] =>
  sandbox ? ['It runs in a sandbox: it writes only where it works, and cannot read the rest of your home.'] : [];

/** `isRepository` is whether its directory is in one, if that is known. */
export function worktreeLines({ name, settings }: AgentWithSettings, isRepository?: boolean): string[] {
  const edit = `wilco agents edit ${name}`;
  if (settings?.worktree)
    return [
      'Each task gets its own branch. Review it with `wilco diff ID`, and commit it with `wilco land ID`.',
      ...(settings.check ? [] : [`To have each change tested first: ${edit} --setup "npm ci" --check "npm test"`]),
    ];
  if (isRepository === false) return [];
  return [
    `${isRepository ? 'That is a git repository. Without' : 'In a git repository, without'} --worktree, it edits your checkout directly and you commit.`,
    `Recommended, so that each task gets a branch for you to review and land: ${edit} --worktree`,
  ];
}

export const sandboxWarnings = ({ name, sandbox }: AgentWithSettings): string[] =>
  sandbox
    ? []
    : [
        `${name} has no sandbox, so what it runs can reach all your files, your keys and your network. To confine it: wilco agents edit ${name} --sandbox`,
      ];
