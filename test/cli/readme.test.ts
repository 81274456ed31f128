import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Machine } from '../support/machine.ts';
import { Running } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';

function freshClone(dir) {
  const tracked = execFileSync('git', ['ls-files', '-z'], { cwd: ROOT, encoding: 'utf8' }).split('\0').filter(Boolean);
  for (const file of tracked) if (existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(dir, file));
  // It stands in for npm's cache, and saves compiling SQLite.
  execFileSync('cp', ['-RPp', `${join(ROOT, 'node_modules')}/.`, join(dir, 'node_modules')]);
}

test("the README's first screen puts wilco on PATH and ends with an answered mention", async () => {
  const machine = new Machine();
  const [clone, prefix] = [join(machine.dir, 'wilco'), join(machine.dir, 'npm')];
  freshClone(clone);
  const [, commands] = /```sh\n(.*?)```/s.exec(readFileSync(join(clone, 'README.md'), 'utf8'));
  const env = {
    HOME: machine.dir,
    PATH: `${join(prefix, 'bin')}:${machine.env.PATH}`,
    npm_config_prefix: prefix,
    npm_config_offline: 'true',
  };

  const script = `${commands.replace('wilco up', 'wilco up --port 0')}command -v wilco`;
  const shell = new Running('/bin/sh', ['-ec', script], { cwd: clone, env });
  expect(await shell.exited, shell.stderr).toBe(0);
  expect(shell.stdout).toContain('All is well.');
  expect(shell.lines.at(-1)).toBe(join(prefix, 'bin', 'wilco'));
  expect((await machine.client.call('sent', {})).deliveries).toMatchObject([{ to: 'doctor', state: 'answered' }]);
}, 240_000);
