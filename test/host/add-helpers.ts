// What the tests of `agents add` share.
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { presets } from '../../src/host/runtimes/presets.ts';
import { Script } from '../agents/scripted.ts';
import type { Machine } from '../support/machine.ts';
import { findProgram } from '../support/programs.ts';

export const SCRIPTED = Script.runtime('acp').command;

/** A sandbox hides the test agents, as it does any other project's files. */
const AGENTS_FOLDER = dirname(Script.path('acp'));
export const OPEN_AGENTS = ['--readable', AGENTS_FOLDER];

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

const RUNTIME_PROGRAMS = [
  ...Object.entries(presets).flatMap(([name, { program }]) => [name, program]),
  ...['node', 'npm', 'npx'],
];

/** Adds to a PATH what a scripted agent needs in a sandbox: its own folder, and the system's programs but no runtime. */
export function withSandboxPrograms(machine: Machine, PATH: string) {
  const system = machine.folder('system-bin');
  const skipped = new Set([...RUNTIME_PROGRAMS, ...readdirSync(system)]);
  for (const name of readdirSync('/usr/bin'))
    if (!skipped.has(name)) symlinkSync(join('/usr/bin', name), join(system, name));
  return [PATH, AGENTS_FOLDER, system].join(delimiter);
}

/** A whole PATH on which these runtimes are the scripted agent, and can run in a sandbox. */
export const scriptedPath = (machine: Machine, ...scripted: string[]) =>
  withSandboxPrograms(machine, createBinDir(machine, 'bin', { scripted }));

/** The files that adding an agent may write. */
export const agentFiles = ({ home }: Machine) =>
  ['agents', 'prepared', 'adapters'].flatMap((name) =>
    existsSync(home.path(name)) ? readdirSync(home.path(name)) : [],
  );

export const answerOf = async (machine: Machine, name: string, text = 'hello') =>
  (await machine.wilco('ask', name, text)).answer.text;
