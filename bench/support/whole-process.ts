import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';

/** Bash holds the clock, since forking this large process takes up to 20 ms, which would flatter every ratio. */
const TIMED = 'from=$EPOCHREALTIME; "$@" && echo "$from $EPOCHREALTIME" >&2';

/** Times a command from its fork to its exit. It must succeed, and write nothing to standard error. */
export function timeProcess(command: string[], { env = {}, input = '' } = {}): { ms: number; stdout: string } {
  const args = ['--norc', '-c', TIMED, 'bash', ...command];
  const { status, stdout, stderr } = spawnSync('bash', args, { env, input, encoding: 'utf8' });
  const [, from, to] = /^([\d.]+) ([\d.]+)\n$/.exec(stderr) ?? [];
  assert(from && to, `\`${command.join(' ')}\` ended with ${status}, timed by Bash 5 or later: ${stderr}`);
  return { ms: 1000 * (Number(to) - Number(from)), stdout };
}
