// page.test.ts checks docs/troubleshooting.md against the calls of `finds` and `whySays` in this folder.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Finding } from '../../src/admin/doctor/check.ts';
import { diagnose } from '../../src/admin/doctor/doctor.ts';
import { digest } from '../../src/protocol/event.ts';
import type { Machine } from '../support/machine.ts';
import type { Env } from '../support/processes.ts';
import { BIN } from '../support/programs.ts';

/** Runs the doctor in this process, which is faster than starting `wilco doctor`. */
export const doctor = ({ home, dir, env }: Machine, options = {}, changes: Env = {}) =>
  diagnose({ home, bin: [process.execPath, BIN], cwd: dir, env: { ...env, ...changes } }, options);

/** Leaves out the missing recovery code, which every test's people have in common. */
export const codes = ({ findings }: { findings: Finding[] }) =>
  findings.map(({ check }) => check).filter((check) => check !== 'account.recovery');

/** Expects a finding with this id whose message and fix together contain all these texts, and returns it. */
export function finds(check: string, { findings }: { findings: Finding[] }, ...texts: string[]) {
  const matches = (it: Finding) =>
    it.check === check && texts.every((text) => `${it.message} ${it.fix}`.includes(text));
  const found = findings.find(matches);
  expect(found, `${check} with ${texts.join(' | ')} among ${JSON.stringify(findings, null, 2)}`).toBeDefined();
  expect(found?.fix, 'a fix names a command').toMatch(/`.+`/);
  return found as Finding;
}

/** Expects `wilco why` to give this reason or state, and to print all these texts. */
export async function whySays(code: string, machine: Machine, id: string, ...texts: string[]) {
  const { deliveries } = await machine.client.call('why', { id });
  expect(deliveries.flatMap(({ state, reason }) => [state, reason])).toContain(code);
  const { stdout } = await machine.run(['why', id]);
  for (const text of texts) expect(stdout).toContain(text);
}

/** Every file under a folder, with a hash of what it holds. */
export const snapshot = (dir: string) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .map((path) => [path, digest(readFileSync(path, 'latin1'))]);
