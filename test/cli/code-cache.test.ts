import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { BIN, ROOT } from '../support/programs.ts';
import { scratchDir } from '../support/scope.ts';

const node = (...args: string[]) => execFileSync(process.execPath, args, { env: {}, encoding: 'utf8' });

function copyOfBuild() {
  const dir = scratchDir();
  cpSync(join(ROOT, 'dist'), join(dir, 'dist'), { recursive: true });
  for (const name of ['package.json', 'node_modules']) symlinkSync(join(ROOT, name), join(dir, name));
  return (name: string) => join(dir, 'dist', name);
}

const REPORT_CACHE_USE = `
const vm = require('node:vm');
vm.Script = class extends vm.Script {
  constructor(...args) {
    super(...args);
    console.log('cached:', this.cachedDataRejected === false);
  }
};`;

test("a command runs from the build's bytecode", () => {
  const report = join(scratchDir(), 'report.cjs');
  writeFileSync(report, REPORT_CACHE_USE);
  const uses = node('--require', report, BIN, '--help').match(/^cached: .*/gm);
  expect(new Set(uses)).toEqual(new Set(['cached: true']));
});

test('a command runs from its source if that was edited, if V8 has other flags, or if there is no cache', () => {
  const built = copyOfBuild();
  // Of the same length, which is all that V8 would compare.
  const edited = readFileSync(built('run.cjs'), 'utf8').replace('A chat workspace', 'A CHAT WORKSPACE');
  writeFileSync(built('run.cjs'), edited);
  expect(node(built('wilco.cjs'), '--help')).toContain('A CHAT WORKSPACE');

  expect(node('--no-opt', BIN, '--version')).toBe(`${manifest.version}\n`);
  rmSync(built('code-cache'), { recursive: true });
  expect(node(built('wilco.cjs'), '--version')).toBe(`${manifest.version}\n`);
});
