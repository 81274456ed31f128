// What the tests of `agents add` share.
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from '../agents/scripted.ts';
import type { Machine } from '../support/machine.ts';
import { findProgram } from '../support/programs.ts';

export const SCRIPTED = Script.runtime('acp').command;

export function writeProgram(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

/** Creates a folder to use as the entire PATH, so that no preset finds a client installed on this machine. */
export function createBinDir(machine: Machine, folder: string, { scripted = [] as string[], real = [] as string[] }) {
  const bin = join(machine.dir, folder);
  mkdirSync(bin, { recursive: true });
  for (const name of scripted) writeProgram(join(bin, name), `#!/bin/sh\nexec ${SCRIPTED} "$@"\n`);
  for (const name of real) symlinkSync(findProgram(name) as string, join(bin, name));
  return bin;
}

/** The files that adding an agent may write. */
export const agentFiles = ({ home }: Machine) =>
  ['agents', 'prepared', 'adapters'].flatMap((name) =>
    existsSync(home.path(name)) ? readdirSync(home.path(name)) : [],
  );

export const answerOf = async (machine: Machine, name: string, text = 'hello') =>
  (await machine.wilco('ask', name, text)).answer.text;
