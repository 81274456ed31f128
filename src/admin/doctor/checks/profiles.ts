// A Hermes profile holds one agent's memory and sessions.
import { existsSync, realpathSync } from 'node:fs';
import type { HostedAgent } from '../../../home/agents.ts';
import { expandPath } from '../../../home/home.ts';
import { type Check, error, type Finding, warning } from '../check.ts';

interface Profile {
  name: string;
  /** Through any links. Null if it has none. */
  folder: string | null;
  isMissing: boolean;
  /** It sets HERMES_PROFILE, and nothing that Hermes reads. */
  isMisnamed: boolean;
}

function profileOf({ name, preset, profile, env, cwd }: HostedAgent): Profile {
  const chosen = env.HERMES_HOME ?? profile;
  const path = chosen ?? (preset === 'hermes' ? process.env.HERMES_HOME || '~/.hermes' : null);
  const folder = path === null ? null : expandPath(path, cwd);
  const exists = folder !== null && existsSync(folder);
  return {
    name,
    folder: exists ? realpathSync(folder) : folder,
    isMissing: chosen !== null && !exists,
    isMisnamed: chosen === null && 'HERMES_PROFILE' in env,
  };
}

function judgeOne({ name, folder, isMissing, isMisnamed }: Profile, all: Profile[]): Finding[] {
  const edit = `\`wilco agents edit ${name} --profile NAME\``;
  const own = `Run \`hermes profile create NAME\`, then ${edit}.`;
  if (isMissing) return [error('profile.missing', `${name}'s Hermes profile, ${folder}, does not exist.`, own)];
  if (isMisnamed)
    return [
      warning('profile.ignored', `${name} sets HERMES_PROFILE, which selects nothing in Hermes.`, `Run ${edit}.`),
    ];
  const first = all.find((other) => folder !== null && other.folder === folder && other.name < name);
  if (!first) return [];
  const message = `${first.name} and ${name} share the Hermes profile ${folder}, and so one memory and one set of sessions.`;
  return [warning('profile.shared', message, own)];
}

export const profiles: Check<Profile[]> = {
  name: 'profiles',
  gather: async (scene) => (await scene.agents()).map(profileOf),
  judge: (all) => all.flatMap((profile) => judgeOne(profile, all)),
};
