// Finds which of the preset runtimes are installed on this machine.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { presetNames } from '../../home/agents.ts';
import { expandPath, type Home } from '../../home/home.ts';
import type { FoundRuntime, Survey } from '../../protocol/hosting.ts';
import { type Preset, presets } from '../runtimes/presets.ts';
import { findProgram } from '../runtimes/process/launch-checks.ts';
import { adapterFolder } from './adapters.ts';

/** Hermes's home. HERMES_HOME may already point to a profile under it. */
export function hermesRoot(): string {
  const current = expandPath(process.env.HERMES_HOME || '~/.hermes');
  return basename(dirname(current)) === 'profiles' ? dirname(dirname(current)) : current;
}

function hermesProfiles(): FoundRuntime['profiles'] {
  const folder = join(hermesRoot(), 'profiles');
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const names = entries.filter((entry) => !entry.isFile() && !entry.name.startsWith('.')).map(({ name }) => name);
  return names.sort().map((name) => ({ name, path: join(folder, name) }));
}

function stateOf(home: Home, { program, adapter, needs, login }: Preset): FoundRuntime['state'] {
  const has = (name: string): boolean => findProgram(name, home.dir, process.env) !== undefined;
  if (needs) return has(needs.program) ? 'found' : 'missing';
  // An adapter bundles its own client, and uses the login of the client that the user has installed.
  const [client = program] = login.split(' ');
  const isInstalled = adapter !== undefined && existsSync(adapterFolder(home, adapter));
  return isInstalled || has(client) || has(program) ? 'found' : 'installable';
}

export const surveyRuntimes = (home: Home): Survey => ({
  runtimes: presetNames.map((name) => {
    const preset = presets[name];
    return {
      preset: name,
      title: preset.title,
      state: stateOf(home, preset),
      install: preset.needs?.install ?? null,
      login: 'wilco agents login NAME',
      warning: preset.warning ?? null,
      profiles: name === 'hermes' ? hermesProfiles() : null,
    };
  }),
});
