// Checks the agents' Hermes profiles. A profile holds one agent's memory and sessions.
import { existsSync, realpathSync } from 'node:fs';
import type { HostedAgent } from '../../../home/agents.ts';
import { expandPath } from '../../../home/home.ts';
import { type Check, error, type Finding, warning } from '../check.ts';

interface Profile {
  name: string;
  /** The profile's real path, with symlinks resolved. Null if the agent has no profile. */
  folder: string | null;
  isMissing: boolean;
  /** The agent sets HERMES_PROFILE, which Hermes ignores, and selects no profile in any other way. */
  usesIgnoredVariable: boolean;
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
    usesIgnoredVariable: chosen === null && 'HERMES_PROFILE' in env,
  };
}

function checkProfile({ name, folder, isMissing, usesIgnoredVariable }: Profile, all: Profile[]): Finding[] {
  const edit = `\`wilco agents edit ${name} --profile NAME\``;
  const createFix = `Run \`hermes profile create NAME\`, then ${edit}.`;
  if (isMissing) return [error('profile.missing', `${name}'s Hermes profile, ${folder}, does not exist.`, createFix)];
  if (usesIgnoredVariable)
    return [warning('profile.ignored', `${name} sets HERMES_PROFILE, which Hermes ignores.`, `Run ${edit}.`)];
  const first = all.find((other) => folder !== null && other.folder === folder && other.name < name);
  if (!first) return [];
  const message = `${first.name} and ${name} share the Hermes profile ${folder}, so they also share their memory and sessions.`;
  return [warning('profile.shared', message, createFix)];
}

export const profilesCheck: Check<Profile[]> = {
  name: 'profiles',
  gather: async (context) => (await context.agents()).map(profileOf),
  evaluate: (all) => all.flatMap((profile) => checkProfile(profile, all)),
};
