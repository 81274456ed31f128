// ada's machine, with real harnesses open in terminals. Each chat has a stand-in model of its own.
import { execFileSync } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { vi } from 'vitest';
import type { Delivery } from '../../src/client/index.ts';
import type { ChatStatus } from '../../src/home/chat-messages.ts';
import { sendChatCommand } from '../../src/home/host-link.ts';
import type { Machine } from '../support/machine.ts';
import { describeWith, runtime, tmux } from '../support/needs.ts';
import type { Env } from '../support/processes.ts';
import type { Scope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import type { Reply, startModel } from './model.ts';
import { offlineEnv, writeFiles } from './settings.ts';
import { RUNTIME_TIMEOUT_MS, Terminal } from './terminal.ts';

export type Model = Awaited<ReturnType<typeof startModel>>;

export const recv: Reply = { tool: /wilco_*recv$/, input: {} };
export const reply = (text: string): Reply => ({ tool: /wilco_*reply$/, input: { text } });

export function describeHarness(harness: string, define: (program: string) => void) {
  vi.setConfig({ testTimeout: 2 * RUNTIME_TIMEOUT_MS, hookTimeout: 2 * RUNTIME_TIMEOUT_MS });
  const title = `real ${harness} chats, against a stand-in model`;
  describeWith(tmux, 'in a terminal', () => describeWith(runtime(harness), title, define));
}

export function makeRepository({ dir }: Machine, name: string) {
  writeFiles(dir, { [`${name}/.wilco/rooms`]: 'team\n' });
  execFileSync('git', ['init', '--quiet', join(dir, name)], { env: { PATH: process.env.PATH, HOME: dir } });
  return join(dir, name);
}

/** The harness gets none of Wilco's variables: setup's entries must be enough. */
export function openHarness(ada: Machine, command: string[], cwd: string, model: Model, variables: Env, scope: Scope) {
  const PATH = [dirname(command[0]), ada.env.PATH].join(delimiter);
  const env = { PATH, HOME: ada.dir, ...variables, ...offlineEnv(ada.dir, model.url) };
  const terminal = new Terminal(command, { cwd, env }, scope);
  return Object.assign(terminal, {
    /** Types a prompt, to which the model gives these replies. */
    async prompt(text: string, ...replies: Reply[]) {
      model.play(...replies);
      await terminal.submit(text, () => model.asked.length > 0);
    },
  });
}

export const chatsOf = ({ home }: Machine) => sendChatCommand(home, { type: 'list' });

const matches = (item: object, wanted: object) =>
  Object.entries(wanted).every(([field, value]) => item[field] === value);

async function untilOne<Item extends object>(list: () => Promise<Item[]>, wanted: Partial<Item>) {
  const find = (all: Item[]) => all.find((it) => matches(it, wanted));
  return find(await until(`one is ${JSON.stringify(wanted)}`, list, find, RUNTIME_TIMEOUT_MS)) as Item;
}

/** A chat has rooms once the relay has registered it. */
export const untilChat = (ada: Machine, wanted: Partial<ChatStatus>) =>
  untilOne(async () => (await chatsOf(ada)).filter(({ rooms }) => rooms.length > 0), wanted);

export const untilAsk = ({ client }: Machine, id: string, wanted: Partial<Delivery>) =>
  untilOne(async () => (await client.call('deliveries', { id })).deliveries, wanted);
