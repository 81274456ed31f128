// Turns an owner's choices into agent settings, and checks that the agent can start on this machine.

import { existsSync, realpathSync, rmSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { type AgentSpec, isSandboxed } from '../../home/agents.ts';
import { expandPath, type Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { parseHostPattern } from '../../protocol/network-hosts.ts';
import { runtimeEnvironment } from '../runtimes/environment.ts';
import { type Preset, presets } from '../runtimes/presets.ts';
import { checkDirectory, checkProgram, findProgram } from '../runtimes/process/launch-checks.ts';
import { quote } from '../runtimes/process/shell.ts';
import { createResolver, trustedPathOf } from '../sandbox/file-access.ts';
import { trustedLayoutOf } from '../sandbox/trusted-layout.ts';
import { checkRepository } from '../worktrees/check.ts';
import { adapterFolder, adapterProgramPath, installAdapter, type ProgressOptions } from './adapters.ts';
import type { AgentChoices } from './choices.ts';
import { sandboxWarnings } from './login.ts';
import { hermesRoot } from './survey.ts';
import { testAcpRuntime, testSandbox } from './trial.ts';
import { checkVersions } from './versions.ts';

const expandTilde = (value: string): string => (/^~(\/|$)/.test(value) ? expandPath(value) : value);

/** A bare name refers to a folder under Hermes's home. */
function profileFolder(profile: string, base: string): string {
  if (/^[~.]|\//.test(profile)) return expandPath(profile, base);
  return profile === 'default' ? hermesRoot() : join(hermesRoot(), 'profiles', profile);
}

/**
 * This process's PATH, plus the targets of its symlinks: version managers create links that last only as long as one
 * shell.
 */
function searchPathFor({ path }: AgentChoices): string[] {
  const current = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const folders = [...current, ...path].filter(existsSync);
  return [...new Set([...folders, ...folders.map((folder) => realpathSync(folder))])];
}

const acpRuntimeFor = (program: string, { args }: Preset): AgentSpec['runtime'] => ({
  type: 'acp',
  command: [program, ...args].join(' '),
});

function resolveSpec(choices: AgentChoices, base: string): AgentSpec {
  const { name, preset, cwd, profile, env } = choices;
  const runtime = preset ? acpRuntimeFor(presets[preset].program, presets[preset]) : choices.runtime;
  if (!runtime) {
    const ways = '--runtime NAME, --acp "COMMAND", --exec "COMMAND" or --outside';
    throw new WilcoError('user_error', `Choose a runtime for ${name}: ${ways}.`);
  }
  return {
    ...choices,
    runtime,
    cwd: expandPath(cwd, base),
    readable: [...new Set(choices.readable.map((path) => expandPath(path, base)))],
    writable: [...new Set(choices.writable.map((path) => expandPath(path, base)))],
    network: [...new Set(choices.network.map(parseHostPattern))],
    profile: profile && profileFolder(profile, base),
    env: Object.fromEntries(Object.entries(env).map(([variable, value]) => [variable, expandTilde(value)])),
    path: searchPathFor(choices),
  };
}

async function checkRuntime(home: Home, spec: AgentSpec, progress: ProgressOptions): Promise<AgentSpec> {
  const env = runtimeEnvironment(home, spec);
  checkProgram(spec, env);
  if (!spec.preset && /\bpi-acp\b/.test(spec.runtime.command)) await checkVersions(home, spec, presets.pi);
  // An exec command is not tried, because running it would be a turn that nobody asked for.
  if (spec.runtime.type === 'exec') {
    if (isSandboxed(spec)) await testSandbox(home, spec);
    return spec;
  }
  progress.onProgress(`Starting ${spec.name}'s runtime once to check the ACP handshake`);
  await testAcpRuntime(home, spec, progress);
  for (const warning of sandboxWarnings(home, spec)) progress.onWarning?.(warning);
  return spec;
}

async function installAndCheckPreset(
  home: Home,
  spec: AgentSpec,
  preset: Preset,
  progress: ProgressOptions,
): Promise<AgentSpec> {
  const { program, adapter, needs } = preset;
  const env = runtimeEnvironment(home, spec);
  if (needs && !findProgram(needs.program, spec.cwd, env)) {
    const fix = `Install it with \`${needs.install}\`.`;
    throw new WilcoError('user_error', `There is no program ${needs.program} on the PATH (${env.PATH}). ${fix}`);
  }
  await checkVersions(home, spec, preset);
  if (!adapter || findProgram(program, spec.cwd, env)) return checkRuntime(home, spec, progress);

  const folder = adapterFolder(home, adapter);
  // An adapter needs Node and npm, which a bare PATH may lack.
  const path = [...new Set([...spec.path, dirname(process.execPath)])];
  const adapted = { ...spec, path, runtime: acpRuntimeFor(quote(adapterProgramPath(folder, program)), preset) };
  if (existsSync(folder)) return checkRuntime(home, adapted, progress);
  // An install takes minutes, so a sandbox that cannot start is found first.
  if (isSandboxed(spec)) await testSandbox(home, spec);
  await installAdapter(home, adapter, trustedPathOf(home, adapted), progress);
  try {
    return await checkRuntime(home, adapted, progress);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}

/** Relative paths are resolved against `base`. */
export async function provision(
  home: Home,
  choices: AgentChoices,
  base: string,
  progress: ProgressOptions,
): Promise<AgentSpec> {
  const spec = resolveSpec(choices, base);
  checkDirectory(spec);
  if (spec.worktree)
    await checkRepository(spec, trustedLayoutOf(spec, createResolver(home, spec)), trustedPathOf(home, spec));
  return spec.preset
    ? installAndCheckPreset(home, spec, presets[spec.preset], progress)
    : checkRuntime(home, spec, progress);
}
