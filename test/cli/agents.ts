// Exec agents that need nothing but a shell.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Machine } from '../support/machine.ts';

/** Answers "re: " and the request, without its `@`s, which would be mentions. */
export const ECHO = `printf 're: '; tr -d @`;

export const addEcho = (machine: Machine, name: string, ...flags: string[]) =>
  machine.wilco('agents', 'add', name, '--exec', ECHO, ...flags);

/** Adds an echo agent that keeps working until the returned function is called. */
export async function addGated(machine: Machine, name: string) {
  await machine.wilco('agents', 'add', name, '--exec', `until [ -e ${name}.go ]; do sleep 0.05; done; ${ECHO}`);
  return () => writeFileSync(join(machine.dir, `${name}.go`), '');
}
