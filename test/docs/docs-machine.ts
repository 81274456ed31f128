// Where a page's commands run: a real workspace, and a shell on its owner's machine or on one that a prompt names.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { createBinDir, withSandboxPrograms } from '../host/add-helpers.ts';
import { Machine } from '../support/machine.ts';
import { type Env, killAll, Running, withDescendants } from '../support/processes.ts';
import { BIN } from '../support/programs.ts';
import { type Scope, testScope } from '../support/scope.ts';
import { LONG_LEASE } from '../support/workspace.ts';
import type { Command } from './pages.ts';

/** The only programs that a page's commands can find. A scripted agent stands in for each runtime; test/runtimes/ has the real ones. */
const PROGRAMS = {
  real: 'node sh bash ps git curl tar tr tail cat cp mv mkdir'.split(' '),
  scripted: ['claude-agent-acp', 'codex-acp', 'hermes'],
};

const IN_FOREGROUND = /^(wilco (relay|host)\b|node .*bot\.js)/;

export class DocsMachine {
  /** Maps each placeholder that a reader would fill in to its value in this run. */
  readonly replacements = new Map<string | RegExp, string>();
  readonly env: Env = {};
  readonly #machines = new Map<string, Machine>();
  readonly #scope: Scope;
  readonly ada: Machine;
  /** All that this page's commands have printed so far. */
  printed = '';
  /** What a page's setup does while the commands run. */
  backgroundTask: Promise<unknown> | undefined;

  constructor(scope = testScope) {
    this.#scope = scope;
    this.ada = this.machine('laptop');
  }

  machine(name: string) {
    if (!this.#machines.has(name)) {
      const machine = new Machine(LONG_LEASE, this.#scope);
      const bin = createBinDir(machine, 'bin', PROGRAMS);
      machine.env.PATH = withSandboxPrograms(machine, bin);
      symlinkSync(BIN, join(bin, 'wilco'));
      mkdirSync(join(machine.dir, 'code/app'), { recursive: true });
      this.#machines.set(name, machine);
    }
    return this.#machines.get(name);
  }

  /** Commands run in `~/code/app`. */
  path = (name = '.', machine = this.ada) => join(machine.dir, 'code/app', name);

  write(name: string, text: string | Buffer) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text);
  }

  async up() {
    await this.ada.up('--name', 'ada');
    const { port } = new URL(this.ada.home.workspace().url);
    this.replacements.set(/https:\/\/\w+\.example\.[\w.]+|http:\/\/localhost:7447/g, `http://localhost:${port}`);
    this.replacements.set(/--listen \S+/g, '--listen 127.0.0.1');
  }

  fill(shown: string) {
    const link = this.printed.match(/http:\S+\/(pair|invite)\/\S+/g)?.at(-1);
    const text = [...this.replacements].reduce(
      (text, [placeholder, value]) => text.replaceAll(placeholder, value),
      shown,
    );
    const elsewhere = text.match(/\w+:\/\/(?!([\w:]+@)?(localhost|127\.0\.0\.1)[:/])\S+/g);
    expect(
      elsewhere,
      'A test reaches only this machine, so add a replacement for this address to its page setup',
    ).toBeNull();
    return text.replace(/\bLINK\b/, `'${link}'`);
  }

  async run({ machine: name, line }: Pick<Command, 'machine' | 'line'>) {
    const machine = name ? this.machine(name) : this.ada;
    const options = { cwd: this.path('.', machine), env: { ...machine.env, ...this.env } };
    const shell = new Running('/bin/bash', ['--norc', '-euo', 'pipefail', '-c', this.fill(line)], options);
    shell.child.stdin.end();
    testScope.atEnd(() => shell.alive && killAll(withDescendants([shell.pid])));
    if (!IN_FOREGROUND.test(line)) expect(await shell.exited, `${line}\n${shell.stdout}${shell.stderr}`).toBe(0);
    else if (line.startsWith('wilco')) await shell.ready();
    this.printed += shell.stdout;
  }
}
