// Turns a turn's final text into events: the asks that it carries to Solo chats, then its own parts.

import { type Author, soloChat } from '../../client/solo-chat.ts';
import type { Wilco } from '../../client/wilco.ts';
import { destinationOf } from '../../protocol/destination.ts';
import { type NostrEvent, type Tag, tagValues } from '../../protocol/event.ts';
import { parseMentions } from '../../protocol/mentions.ts';
import { type Marks, markTags, threadTags } from '../../protocol/message-tags.ts';
import { message } from '../../protocol/templates.ts';
import { asksToCarry } from './forwarded-asks.ts';
import type { OutboxItem } from './outbox.ts';
import { splitIntoParts } from './parts.ts';

interface Post {
  /** The channel and the thread. */
  place: Tag[];
  mentioned: string[];
  marks: Marks;
}

const NOBODY = { tags: [], outsiders: [] };

function signParts(wilco: Wilco, parts: string[], { place, mentioned, marks }: Post, key: string): NostrEvent[] {
  const events: NostrEvent[] = [];
  for (const [at, text] of parts.entries()) {
    const part = parts.length > 1 ? { index: at + 1, count: parts.length, first: events[0]?.id } : undefined;
    const mentions = at === 0 ? [...new Set(mentioned)].map((pubkey) => ['p', pubkey]) : [];
    events.push(wilco.sign(message(text, [...place, ...mentions, ...markTags({ ...marks, part })]), `${key}-${at}`));
  }
  return events;
}

/** Asks the relay all that it must, and returns the function that signs the events, as often as need be. */
export async function composeFinalMessage(author: Author, entry: OutboxItem): Promise<() => NostrEvent[]> {
  const { wilco, owner } = author;
  const { delivery, attempt, thread, request, sender, text } = entry;
  const inThread = destinationOf(entry.channel, wilco.pubkey, owner) === 'thread';
  const channel = inThread ? entry.channel.id : await soloChat(author, sender);
  const { words, pubkeys } = parseMentions(text);
  const draft = words.length + pubkeys.length > 0 ? await wilco.call('draft', { channel, text, aside: true }) : NOBODY;
  const marks = { turn: { delivery, attempt }, aside: true };

  const posts = new Map<string, Post>();
  for (const { agent, channel: solo } of await asksToCarry(author, draft)) {
    const place = [['h', solo]];
    posts.set(`${entry.id}-${agent.pubkey.slice(0, 16)}`, { place, mentioned: [agent.pubkey], marks });
  }
  posts.set(entry.id, {
    place: [['h', channel], ...(inThread ? threadTags({ root: thread, parent: request?.id ?? thread }) : [])],
    mentioned: [...tagValues(draft, 'p'), ...(request ? [sender.pubkey] : [])],
    marks: { ...marks, answers: request?.delivery },
  });

  const parts = splitIntoParts(text);
  return () => [...posts].flatMap(([key, post]) => signParts(wilco, parts, post, key));
}
