// Turns an owner's choices into an agent that is known to start on this machine.

import { existsSync, realpathSync, rmSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { expandPath, type Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { environmentOf } from '../runtimes/environment.ts';
import { type Preset, presets } from '../runtimes/presets.ts';
import { checkDirectory, checkProgram, findProgram } from '../runtimes/process/launch-checks.ts';
import { quote } from '../runtimes/process/shell.ts';
import { checkRepository } from '../worktrees/worktrees.ts';
import { adapterFolder, installAdapter, programIn, type Watch } from './adapters.ts';
import type { Choices } from './choices.ts';
import { hermesRoot } from './survey.ts';
import { tryOut } from './trial.ts';

const expandTilde = (value: string): string => (/^~(\/|$)/.test(value) ? expandPath(value) : value);

/** A name is one of the folders under Hermes's home. */
function profileFolder(profile: string, base: string): string {
  if (/^[~.]|\//.test(profile)) return expandPath(profile, base);
  return profile === 'default' ? hermesRoot() : join(hermesRoot(), 'profiles', profile);
}

/** This process's PATH, with where its links lead: version managers make links that last as long as one shell. */
function searchedFolders({ path }: Choices): string[] {
  const current = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const folders = [...current, ...path].filter(existsSync);
  return [...new Set([...folders, ...folders.map((folder) => realpathSync(folder))])];
}

const lineOf = (program: string, { args }: Preset): AgentSpec['runtime'] => ({
  type: 'acp',
  command: [program, ...args].join(' '),
});

function resolved(choices: Choices, base: string): AgentSpec {
  const { name, preset, cwd, profile, env } = choices;
  const runtime = preset ? lineOf(presets[preset].program, presets[preset]) : choices.runtime;
  if (!runtime) {
    const ways = '--runtime NAME, --acp "COMMAND", --exec "COMMAND" or --outside';
    throw new WilcoError('user_error', `Say what runs ${name}: ${ways}.`);
  }
  return {
    ...choices,
    runtime,
    cwd: expandPath(cwd, base),
    profile: profile && profileFolder(profile, base),
    env: Object.fromEntries(Object.entries(env).map(([variable, value]) => [variable, expandTilde(value)])),
    path: searchedFolders(choices),
  };
}

async function prove(home: Home, spec: AgentSpec, watch: Watch): Promise<AgentSpec> {
  checkProgram(spec, environmentOf(home, spec));
  // Running an exec command would be a turn that nobody asked for.
  if (spec.runtime.type === 'exec') return spec;
  watch.onProgress(`Starting ${spec.name}'s runtime once, for the ACP handshake`);
  await tryOut(spec, watch.signal);
  return spec;
}

async function provePreset(home: Home, spec: AgentSpec, preset: Preset, watch: Watch): Promise<AgentSpec> {
  const { program, adapter, needs } = preset;
  const env = environmentOf(home, spec);
  if (needs && !findProgram(needs.program, spec.cwd, env)) {
    const fix = `Install it with \`${needs.install}\`.`;
    throw new WilcoError('user_error', `There is no program ${needs.program} on the PATH (${env.PATH}). ${fix}`);
  }
  if (!adapter || findProgram(program, spec.cwd, env)) return prove(home, spec, watch);

  const folder = adapterFolder(home, adapter);
  // An adapter needs Node and npm, which a bare PATH may lack.
  const path = [...new Set([...spec.path, dirname(process.execPath)])];
  const adapted = { ...spec, path, runtime: lineOf(quote(programIn(folder, program)), preset) };
  if (existsSync(folder)) return prove(home, adapted, watch);
  await installAdapter(home, adapter, path.join(delimiter), watch);
  try {
    return await prove(home, adapted, watch);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}

/** Relative paths are taken from `base`. */
export async function provision(home: Home, choices: Choices, base: string, watch: Watch): Promise<AgentSpec> {
  const spec = resolved(choices, base);
  checkDirectory(spec);
  if (spec.worktree) await checkRepository(spec);
  return spec.preset ? provePreset(home, spec, presets[spec.preset], watch) : prove(home, spec, watch);
}
