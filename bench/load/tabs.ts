// The process that holds the tabs of `npm run bench -- team`. Each line of its input is a call, and gets a line back.
import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { Key } from '../../src/protocol/keys.ts';
import type { LiveState } from '../../src/protocol/updates.ts';
import { until } from '../../test/support/until.ts';
import { Tab } from './tab.ts';

/** One tab in this many shows the channel in which the agent answers. */
const WATCHER_SHARE = 20;

let tabs: Tab[] = [];

const general = ({ channels }: LiveState): string => channels.find(({ name }) => name === 'general')?.id ?? '';
const anotherChannel = ({ channels }: LiveState, n: number): string => {
  const rooms = channels.filter(({ name }) => name.startsWith('room-'));
  return rooms[n % rooms.length]?.id ?? '';
};

async function time(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

const calls = {
  async timeOpening(url: string, key: string): Promise<number> {
    const secret = Key.parse(key);
    const startedAt = performance.now();
    const tab = new Tab(url, secret);
    await tab.open(general);
    const ms = performance.now() - startedAt;
    tab.disconnect();
    assert.ok(tab.state.needs && tab.state.unread.some(({ unread }) => unread > 0), 'The state is incomplete.');
    return ms;
  },

  async open(url: string, keys: string[]): Promise<void> {
    tabs = keys.map((key) => new Tab(url, Key.parse(key)));
    await Promise.all(
      tabs.map((tab, n) => tab.open((state) => (n % WATCHER_SHARE === 0 ? general(state) : anotherChannel(state, n)))),
    );
  },

  /** Waits until each tab counts this many mentions of its person, and each that shows `general` has `last`. */
  async untilCurrent(mentions: number, last: string): Promise<void> {
    const isCurrent = (tab: Tab, n: number): boolean =>
      tab.state.unread.find(({ channel }) => channel === general(tab.state))?.mentions === mentions &&
      (n % WATCHER_SHARE !== 0 || tab.lastPost === last);
    await until('every tab is up to date', () => tabs.every(isCurrent));
  },

  /** The mean for a tab since the last call. */
  takeTraffic(): Tab['traffic'] {
    const mean = (field: keyof Tab['traffic']): number =>
      tabs.reduce((sum, { traffic }) => sum + traffic[field], 0) / tabs.length;
    const means = { requests: mean('requests'), bytes: mean('bytes') };
    for (const { traffic } of tabs) Object.assign(traffic, { requests: 0, bytes: 0 });
    return means;
  },

  disconnect(): void {
    for (const tab of tabs) tab.disconnect();
  },

  timeReconnecting: (): Promise<number> => time(() => Promise.all(tabs.map((tab) => tab.reconnect()))),
};
export type TabCalls = typeof calls;

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...input] = JSON.parse(line) as [keyof TabCalls, ...unknown[]];
  console.log(JSON.stringify([await (calls[name] as (...input: unknown[]) => unknown)(...input)]));
}
