import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Executor } from '../../src/host/core/executor.ts';
import { KeptShell } from '../../src/host/core/kept-shell.ts';
import { isAlive } from '../support/processes.ts';
import { scratchDir } from '../support/scope.ts';
import { until } from '../support/until.ts';

function open(before = '') {
  const cwd = scratchDir();
  const prepare = vi.fn(async (command: string) => ({
    file: '/bin/sh',
    args: ['-c', before + command],
    cwd,
    env: process.env,
  }));
  const shell = new KeptShell({ prepare } as unknown as Executor);
  onTestFinished(() => shell.close());
  return { shell, prepare, cwd };
}

test('scripts share one shell, and nothing else', async () => {
  const { shell, prepare } = open();
  expect(await shell.run('set -e; a=1; cd /; printf "no line end"; echo noise >&2; exit 0', {})).toBe('no line end');
  expect(await shell.run('false; echo "[$a]"; yes é | head -n 100000', {})).toBe(`[]${'\né'.repeat(100_000)}`);
  expect(prepare).toHaveBeenCalledTimes(1);
});

test.each([
  ['echo broken >&2; exit 3', /^broken$/],
  ['exit 3', /ended with 3/],
  ['kill -9 $$', /no status/],
  ['yes', /no status/],
])('after `%s` fails, the next script gets a new shell', async (script, message) => {
  const { shell } = open();
  await expect(shell.run(script, {})).rejects.toThrow(message);
  expect(await shell.run('echo well', {})).toBe('well');
});

test('a shell that cannot start says why', async () => {
  await expect(open('echo no namespaces >&2; exit 1; ').shell.run(':', {})).rejects.toThrow('no namespaces');
});

test('a script that is cancelled or takes too long ends, with what it started', async () => {
  const { shell, cwd } = open();
  const cancel = new AbortController();
  const running = shell.run('sleep 984 & echo $! > new; mv new pid; wait', { signal: cancel.signal });
  await until('it runs', () => existsSync(join(cwd, 'pid')));
  cancel.abort(new Error('cancelled'));
  await expect(running).rejects.toThrow('cancelled');
  await until('its child is gone', () => !isAlive(Number(readFileSync(join(cwd, 'pid'), 'utf8'))));
  await expect(shell.run('sleep 984', { timeoutMs: 1 })).rejects.toThrow('too long');
});
