// Writes a team and its history directly into the store of a stopped relay. The events have blank signatures.
import { Ledger } from '../../src/ledger/ledger.ts';
import { type Channel, Directory, type Person } from '../../src/protocol/directory.ts';
import { digest, eventId } from '../../src/protocol/event.ts';
import { message } from '../../src/protocol/templates.ts';
import { defaultTimers, toSeconds } from '../../src/protocol/time.ts';
import { ledgerStore } from '../../src/relay/core/ledger-store.ts';
import type { LogEntry } from '../../src/store/log-entry.ts';
import type { UnitOfWork } from '../../src/store/unit-of-work.ts';
import type { Machine } from '../../test/support/machine.ts';
import { openStore, SAMPLE_TEXTS } from './fill.ts';

export const TEAM = { people: 200, channels: 300, dms: 3000 };
/** A year's history. The mentions are all of the last person, who has seen none. */
export const YEAR = { postsPerChannel: 200, postsPerDm: 20, thread: 5000, mentions: 7000 };

const MEMBERS_PER_CHANNEL = 20;
const CHANNELS_WITH_MENTIONS = 5;
/** Each member has read a channel up to between 0 and this many posts from its end. */
const MOST_UNREAD = 4;
const CHANNELS_PER_WRITE = 100;

function idOf(name: string): string {
  return digest(name).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}

/** Returns all the channels, with `general` first. */
function addTeam(data: UnitOfWork, people: string[]): Channel[] {
  const { identities, channels } = data.directory;
  const [general] = [...channels.values()] as [Channel];
  const owner = data.directory.workspaceOwner() as Person;
  const membersAt = (places: number[]): Channel['members'] =>
    Object.fromEntries(places.map((place) => [people[place % people.length], 'member']));
  const create = (name: string, places: number[], fields: Partial<Channel>): Channel => ({
    ...general,
    ...{ id: idOf(name), name, autoJoin: false, members: membersAt(places), createdAt: data.now, ...fields },
  });
  const rooms = Array.from({ length: TEAM.channels - 1 }, (_, n) => {
    const places = Array.from({ length: MEMBERS_PER_CHANNEL }, (_, each) => 7 * n + 9 * each);
    return create(`room-${n}`, places, { private: n % 5 === 4 });
  });
  const dms = Array.from({ length: TEAM.dms }, (_, n) =>
    create(`dm-${n}`, [n, n + 1 + Math.floor(n / people.length)], { type: 'dm', private: true }),
  );
  const all = [{ ...general, members: { ...general.members, ...membersAt([...people.keys()]) } }, ...rooms, ...dms];
  const joined = people.map((pubkey, n): Person => ({ ...owner, pubkey, name: `person${n}`, role: 'member' }));
  data.directory = new Directory(
    new Map([...identities, ...joined.map((it) => [it.pubkey, it] as const)]),
    new Map([...channels, ...all.map((it) => [it.id, it] as const)]),
  );
  return all;
}

function post(data: UnitOfWork, { id: channel, members }: Channel, n: number, root?: string): LogEntry {
  const authors = Object.keys(members);
  const tags = [['h', channel], ...(root ? [['e', root, '', 'reply']] : [])];
  const fields = {
    ...message(`[${data.head}] ${SAMPLE_TEXTS[n % SAMPLE_TEXTS.length]}`, tags),
    pubkey: authors[n % authors.length] as string,
    created_at: toSeconds(data.now),
  };
  const event = { ...fields, id: eventId(fields), sig: '' };
  return data.append({ event, channel, thread: root ?? event.id, depth: root ? 1 : 0 });
}

function addPosts(data: UnitOfWork, channel: Channel, count: number): void {
  for (let n = 0; n < count; n++) post(data, channel, n);
  for (const [n, member] of Object.keys(channel.members).entries())
    data.readPositions.put({ id: `${member}:${channel.id}`, seq: data.head - (n % (MOST_UNREAD + 1)) });
}

function addMentions(data: UnitOfWork, channels: Channel[], to: string, count: number): void {
  const ledger = new Ledger(ledgerStore(data), data.now, defaultTimers);
  for (let n = 0; n < count; n++) {
    const channel = channels[n % channels.length] as Channel;
    const { seq, event } = post(data, channel, n);
    const { id, pubkey: from } = event;
    const place = { channel: channel.id, thread: id, message: id, event: id, seq };
    ledger.deliver({ ...place, from, person: from, to, within: null, cause: undefined, question: false });
  }
}

/** `share` is how much of a year's history it gets. */
export async function fillTeam(owner: Machine, people: string[], share: number): Promise<void> {
  const store = await openStore(owner);
  const channels = await store.write((data) => addTeam(data, people));
  const last = people.at(-1) as string;
  const mentionedIn = channels.filter(({ type, members }) => type !== 'dm' && last in members);
  await store.write((data) => {
    const root = post(data, channels[1] as Channel, 0).event.id;
    for (let n = 0; n < share * YEAR.thread; n++) post(data, channels[1] as Channel, n, root);
  });
  for (let from = 0; from < channels.length; from += CHANNELS_PER_WRITE) {
    await store.write((data) => {
      for (const channel of channels.slice(from, from + CHANNELS_PER_WRITE))
        addPosts(data, channel, share * (channel.type === 'dm' ? YEAR.postsPerDm : YEAR.postsPerChannel));
    });
  }
  await store.write((data) =>
    addMentions(data, mentionedIn.slice(-CHANNELS_WITH_MENTIONS), last, share * YEAR.mentions),
  );
  await store.close();
}
