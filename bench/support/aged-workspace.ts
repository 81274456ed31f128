// Builds a workspace that looks long used: a day of real work, copied until the log is long, plus some open work.
import assert from 'node:assert/strict';
import type { Wilco } from '../../src/client/index.ts';
import { edit, reaction } from '../../src/protocol/templates.ts';
import { createManualHost, type ManualHost } from '../../test/support/manual-host.ts';
import type { Scope } from '../../test/support/scope.ts';
import { SAMPLE_TEXTS } from './fill.ts';
import { growLog, idInCopy } from './grow-log.ts';
import { type Layout, type StartedWilco, startWilco } from './relays.ts';

const CHANNELS = 20;
const AGENTS = ['scout', 'builder', 'tester', 'writer'];
const THREADS = 200;
/** The number of mentions that ada has not seen, and also of asks that wait for an agent whose host is offline. */
export const OPEN_COUNT = 100;

export interface AgedWorkspace extends StartedWilco {
  events: number;
  /** The host of the agents that answer. */
  manualHost: ManualHost;
  channels: string[];
  /** Asks that were answered, from all over the log. */
  answered: string[];
  /** The deliveries to the agent whose host is offline. */
  held: string[];
}

export const pickCyclic = <Item>(items: Item[], index: number): Item => items[index % items.length] as Item;

const readLogHead = async (person: Wilco): Promise<number> =>
  (await person.call('messages.list', { channel: 'general' })).head;

/**
 * Every other thread is an ask that an agent answers, and the rest are between people. Marks everything as read, and
 * returns the ids of the asks.
 */
async function simulateDay(people: Wilco[], manualHost: ManualHost, channels: string[]): Promise<string[]> {
  const answered: string[] = [];
  for (let number = 0; number < THREADS; number++) {
    const [author, other, channel] = [
      pickCyclic(people, number),
      pickCyclic(people, number + 1),
      pickCyclic(channels, number >> 1),
    ];
    const text = pickCyclic(SAMPLE_TEXTS, number);
    if (number % 2 === 0) {
      answered.push((await author.send(channel, `@${pickCyclic(AGENTS, number >> 1)} ${text}`)).id);
      await manualHost.answer(await manualHost.take(), pickCyclic(SAMPLE_TEXTS, number + 1));
      continue;
    }
    const { id } = await author.send(channel, text);
    await other.publish(reaction(id, '👍'));
    if (number % 5 === 0) await author.publish(edit(channel, id, `${text} (edited)`, []));
    const { name } = (await author.call('me', {})).me;
    await other.send(channel, `@${name} agreed.`, { replyTo: id });
  }
  for (const person of people) {
    const upTo = await readLogHead(person);
    for (const { channel, threads } of await person.call('unread.list', {}))
      for (const { id } of threads) await person.call('unread.mark', { channel, thread: id, upTo });
  }
  await manualHost.beat();
  return answered;
}

export async function createAgedWorkspace(layout: Layout, events: number, scope: Scope): Promise<AgedWorkspace> {
  const workspace = await startWilco(layout, scope, { WILCO_LEASE: '1h' });
  const { url, ada, relays, addPerson } = workspace;
  const people = [ada, await addPerson('bo'), await addPerson('cy')].map(({ client }) => client);
  const connection = { url, ada: { wilco: ada.client, key: ada.home.key('identity') } };
  const [manualHost, offlineHost] = [await createManualHost(connection), await createManualHost(connection)];
  const agents = await Promise.all(AGENTS.map((name) => manualHost.place(name, { respondTo: 'anyone' })));
  const members = [...people, ...agents, await offlineHost.place('absent')].map(({ pubkey }) => pubkey);
  const channels: string[] = [];
  while (channels.length < CHANNELS)
    channels.push((await ada.client.createChannel(`team-${channels.length}`, { members })).id);
  await manualHost.beat();

  const after = await readLogHead(ada.client);
  const asks = await simulateDay(people, manualHost, channels);
  for (const relay of relays) await relay.stop();
  const copies = await growLog(ada.env.WILCO_DATABASE ?? '', { after, events });
  for (const relay of relays) await relay.start();
  assert.ok((await readLogHead(ada.client)) >= events, 'The log is not full.');

  const held: string[] = [];
  for (let number = 0; number < OPEN_COUNT; number++) {
    await pickCyclic(people, 1).send(pickCyclic(channels, number), '@ada have a look');
    held.push(
      ...(await ada.client.send(pickCyclic(channels, number), '@absent have a look')).deliveries.map(({ id }) => id),
    );
  }
  const answered = asks.map((id, number) => idInCopy(id, Math.ceil((copies * (number + 1)) / asks.length)));
  return { ...workspace, events, manualHost, channels, answered, held };
}
