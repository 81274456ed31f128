import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import type { AgentSpec } from '../../home/agents.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { LAUNCHER } from './environment.ts';
import { programOf, SHELL } from './shell.ts';

export function checkDirectory({ name, cwd }: Pick<AgentSpec, 'name' | 'cwd'>): void {
  if (statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return;
  throw new WilcoError('user_error', `There is no directory ${cwd} for ${name}. Make it, or give another with --cwd.`);
}

/** Asks the shell, which alone knows its built-ins, whether it could run the command's first program. */
export function checkProgram({ runtime, cwd }: Pick<AgentSpec, 'runtime' | 'cwd'>, env: NodeJS.ProcessEnv): void {
  const program = programOf(runtime.command);
  // The host writes the launcher when it starts.
  if (program === undefined || program === LAUNCHER) return;
  const script = `found=$(command -v -- ${program}) && case $found in */*) test -f "$found" && test -x "$found";; esac`;
  if (spawnSync(SHELL, ['-c', script], { cwd, env }).status === 0) return;
  const where = program.includes('/') ? `that can be run from ${cwd}` : `on the PATH (${env.PATH})`;
  throw new WilcoError('user_error', `There is no program ${program} ${where}. Install it, or give its full path.`);
}
