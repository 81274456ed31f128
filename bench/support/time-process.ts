import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';

/**
 * Bash does the timing, because forking this large process takes up to 20 ms, which would make every ratio look better.
 */
const TIMING_SCRIPT = 'from=$EPOCHREALTIME; "$@" && echo "$from $EPOCHREALTIME" >&2';

/** Times a command from fork to exit. The command must succeed, and write nothing to standard error. */
export function timeProcess(command: string[], { env = {}, input = '' } = {}): { ms: number; stdout: string } {
  const args = ['--norc', '-c', TIMING_SCRIPT, 'bash', ...command];
  const { status, stdout, stderr } = spawnSync('bash', args, { env, input, encoding: 'utf8' });
  const [, from, to] = /^([\d.]+) ([\d.]+)\n$/.exec(stderr) ?? [];
  assert(
    from && to,
    `\`${command.join(' ')}\` could not be timed (exit status ${status}; timing needs Bash 5 or later): ${stderr}`,
  );
  return { ms: 1000 * (Number(to) - Number(from)), stdout };
}
