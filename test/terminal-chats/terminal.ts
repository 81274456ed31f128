// A terminal chat, simulated by sending its harness's captured events through the real hook.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import { listChats } from '../../src/home/chats.ts';
import { sendChatCommand } from '../../src/home/host-link.ts';
import type { Harness } from '../../src/protocol/terminal-chats.ts';
import type { Machine } from '../support/machine.ts';
import type { Env } from '../support/processes.ts';
import { BIN } from '../support/programs.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';

export const payload = (name: string) =>
  JSON.parse(readFileSync(new URL(`payloads/${name}.json`, import.meta.url), 'utf8'));

/** A folder of this name in the machine's HOME, which lists these shared rooms. */
export function folder(machine: Machine, name: string, rooms = '') {
  const dir = join(machine.dir, name);
  mkdirSync(join(dir, '.wilco'), { recursive: true });
  if (rooms) writeFileSync(join(dir, '.wilco', 'rooms'), rooms);
  return dir;
}

export class Terminal {
  /** The harness's id for the conversation. */
  key: string = randomUUID();
  readonly machine: Machine;
  readonly harness: Harness;
  readonly cwd: string;
  readonly env: Env;
  /** Stands in for Claude, which passes its pid to its hooks. Other harnesses use the test's own process. */
  readonly process = spawn('sleep', ['600'], { stdio: 'ignore' });

  constructor(machine: Machine, harness: Harness, cwd: string, env: Env = {}, scope = testScope) {
    this.machine = machine;
    this.harness = harness;
    this.cwd = cwd;
    this.env = { ...(harness === 'claude' && { CLAUDE_PID: String(this.process.pid) }), ...env };
    scope.atEnd(async () => {
      // Leave first: a host that sees the process dead removes the chat itself, and then refuses the command.
      try {
        const session = this.#find()?.session;
        if (session && machine.host.process?.alive) await sendChatCommand(machine.home, { type: 'leave', session });
      } finally {
        this.process.kill('SIGKILL');
      }
    });
  }

  /** Starts a chat, and waits until the relay knows it. */
  static async open(...args: ConstructorParameters<typeof Terminal>) {
    const terminal = new Terminal(...args);
    await terminal.fire('SessionStart');
    await terminal.untilJoined();
    return terminal;
  }

  get record() {
    const record = this.#find();
    if (!record) throw new Error(`No chat has the key ${this.key}.`);
    return record;
  }

  get name() {
    return this.record.name;
  }

  untilJoined = () => until('the chat has joined', () => this.record.pendingJoin === null);

  /** Waits until the host has received everything that the relay has for this chat. */
  catchUp = () => sendChatCommand(this.machine.home, { type: 'change', session: this.record.session });

  /** As `who` shows it. */
  member = () => this.machine.client.call('members.get', { name: this.record.pubkey });

  /** Runs the hook on a captured event, and returns what the harness would make of its output. */
  async fire(event: string, changes: object = {}) {
    const input = this.#input(event, changes);
    const { code, stdout, stderr } = await this.machine.run(['hook', this.harness], { env: this.env, input });
    if (code !== 0) throw new Error(`The hook exited with ${code}: ${stderr}`);
    const output = stdout ? JSON.parse(stdout) : {};
    return {
      context: output.hookSpecificOutput?.additionalContext as string | undefined,
      block: (output.decision === 'block' ? output.reason : undefined) as string | undefined,
      toPerson: output.systemMessage as string | undefined,
    };
  }

  /** Starts Claude's hook in the background. Once it has exited with 2, its `stderr` is what wakes the chat. */
  waiter(event = 'Stop') {
    const waiter = this.machine.spawn(['hook', 'claude', '--wait'], this.env);
    waiter.child.stdin.end(this.#input(event, {}));
    return waiter;
  }

  /** Runs a command as this chat, with `--json`. */
  wilco = (...args: string[]) => this.machine.wilco('--session', this.record.session, ...args);

  /** The tools as the harness would start them, and call them. */
  async tools(inherited: Env = {}) {
    const named = this.harness === 'claude' ? { CLAUDE_CODE_SESSION_ID: this.key } : {};
    const env = { ...this.machine.env, ...inherited, ...named } as Record<string, string>;
    const args = [BIN, 'mcp', '--harness', this.harness];
    const client = new Client({ name: 'harness', version: '0' });
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd: this.machine.dir }));
    onTestFinished(() => client.close());
    return async (name: string, input: Record<string, unknown> = {}) => {
      const _meta = this.harness === 'codex' ? { threadId: this.key } : undefined;
      const { content, isError } = await client.callTool({ name, arguments: input, _meta });
      const text = (content as Array<{ text: string }>).map((part) => part.text).join('\n');
      if (isError) throw new Error(text);
      return text;
    };
  }

  #find() {
    return listChats(this.machine.home).find(({ keys }) => keys.includes(this.key));
  }

  #input(event: string, changes: object) {
    return JSON.stringify({ ...payload(`${this.harness}-${event}`), session_id: this.key, cwd: this.cwd, ...changes });
  }
}
