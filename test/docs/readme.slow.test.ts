import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyProject } from '../support/checkout.ts';
import { Machine } from '../support/machine.ts';
import { Running } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';
import { scriptUnder } from './pages.ts';

test("the README's first screen puts wilco on PATH and ends with an answered mention", async () => {
  const machine = new Machine();
  const [clone, prefix] = [join(machine.dir, 'wilco'), join(machine.dir, 'npm')];
  copyProject(clone);
  // It stands in for npm's cache, and saves compiling SQLite.
  execFileSync('cp', ['-RPp', `${join(ROOT, 'node_modules')}/.`, join(clone, 'node_modules')]);
  const env = {
    HOME: machine.dir,
    PATH: `${join(prefix, 'bin')}:${machine.env.PATH}`,
    npm_config_prefix: prefix,
    npm_config_offline: 'true',
  };

  const script = `${scriptUnder('README.md', 'Wilco').replace('wilco up', 'wilco up --port 0')}\ncommand -v wilco`;
  const shell = new Running('/bin/sh', ['-ec', script], { cwd: clone, env });
  expect(await shell.exited, shell.stderr).toBe(0);
  expect(shell.stdout).toContain('All is well.');
  expect(shell.lines.at(-1)).toBe(join(prefix, 'bin', 'wilco'));
  expect((await machine.client.call('sent', {})).deliveries).toMatchObject([{ to: 'doctor', state: 'answered' }]);
}, 240_000);
