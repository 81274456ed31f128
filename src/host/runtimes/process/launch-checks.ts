import { spawnSync } from 'node:child_process';
import { realpathSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { AgentSpec } from '../../../home/agents.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { readUntrustedFile } from '../../core/untrusted-file.ts';
import { LAUNCHER } from '../environment.ts';
import { firstProgramOf, quote, SHELL } from './shell.ts';

/** More than any kernel reads of a script's first line. */
const FIRST_LINE_BYTES = 512;

const isDirectory = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

export function checkDirectory({ name, cwd, profile }: Pick<AgentSpec, 'name' | 'cwd' | 'profile'>): void {
  if (!isDirectory(cwd)) {
    const fix = 'Create it, or choose another with --cwd.';
    throw new WilcoError('user_error', `There is no directory ${cwd} for ${name}. ${fix}`);
  }
  // Otherwise Hermes would create the folder, and run with none of the profile's settings.
  if (profile !== null && !isDirectory(profile)) {
    const fix = 'Create it with `hermes profile create`, or choose another with --profile.';
    throw new WilcoError('user_error', `There is no Hermes profile at ${profile} for ${name}. ${fix}`);
  }
}

/**
 * Asks the shell what it would run for a word, because only the shell knows its built-ins. Returns a path or a name.
 */
export function findProgram(word: string, cwd: string, env: NodeJS.ProcessEnv): string | undefined {
  const isRunnable = 'case $found in */*) test -f "$found" && test -x "$found";; esac';
  const script = `found=$(command -v -- ${word}) && ${isRunnable} && printf %s "$found"`;
  // This runs outside any sandbox, so it gets no variable that could load an agent's code, such as LD_LIBRARY_PATH.
  return (
    spawnSync(SHELL, ['-c', script], { cwd, env: { PATH: env.PATH, HOME: env.HOME }, encoding: 'utf8' }).stdout ||
    undefined
  );
}

/** The interpreter on a script's `#!` line. For `env`, returns the program that `env` runs. */
function readInterpreter(path: string): string | undefined {
  const start = readUntrustedFile(realpathSync(path), FIRST_LINE_BYTES) ?? '';
  const [program, ...args] = /^#!\s*(.*)/.exec(start)?.[1]?.split(/\s+/) ?? [];
  return program && basename(program) === 'env' ? args.find((arg) => /^[^-=][^=]*$/.test(arg)) : program;
}

/** Checks that the command's first program could run, and its interpreter if it is a script. */
export function checkProgram({ runtime, cwd }: Pick<AgentSpec, 'runtime' | 'cwd'>, env: NodeJS.ProcessEnv): void {
  const program = firstProgramOf(runtime.command);
  // The host writes the launcher when it starts.
  if (program === undefined || program === LAUNCHER) return;
  const describeMissing = (name: string): string =>
    `no program ${name} ${name.includes('/') ? `that can be run from ${cwd}` : `on the PATH (${env.PATH})`}`;

  const found = findProgram(program, cwd, env);
  if (!found)
    throw new WilcoError('user_error', `There is ${describeMissing(program)}. Install it, or give its full path.`);
  const interpreter = found.includes('/') ? readInterpreter(resolve(cwd, found)) : undefined;
  if (interpreter && !findProgram(quote(interpreter), cwd, env)) {
    throw new WilcoError(
      'user_error',
      `${found} needs ${interpreter}, and there is ${describeMissing(interpreter)}. Install it.`,
    );
  }
}
