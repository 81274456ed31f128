// Builds the events for a turn's final message: first the asks forwarded to Solo chats, then the message's own parts.

import { type Author, destinationFor, getOrCreateSoloChat } from '../../client/solo-chat.ts';
import type { Wilco } from '../../client/wilco.ts';
import { type NostrEvent, type Tag, tagValues } from '../../protocol/event.ts';
import { type Attachment, fileTags } from '../../protocol/files.ts';
import { parseMentions } from '../../protocol/mentions.ts';
import { encodeMessageTags, type MessageTags, threadTags } from '../../protocol/message-tags.ts';
import { message } from '../../protocol/templates.ts';
import { findAsksToForward } from './forwarded-asks.ts';
import type { OutboxItem } from './outbox.ts';
import { splitIntoParts } from './split-answer.ts';

interface Post {
  /** The tags for the channel and the thread. */
  placeTags: Tag[];
  mentioned: string[];
  messageTags: MessageTags;
  files: Attachment[];
}

const EMPTY_DRAFT = { tags: [], outsiders: [] };

function signParts(
  wilco: Wilco,
  parts: string[],
  { placeTags, mentioned, messageTags, files }: Post,
  key: string,
): NostrEvent[] {
  const events: NostrEvent[] = [];
  for (const [index, text] of parts.entries()) {
    const part = parts.length > 1 ? { index: index + 1, count: parts.length, first: events[0]?.id } : undefined;
    const firstPartTags =
      index === 0 ? [...[...new Set(mentioned)].map((pubkey) => ['p', pubkey]), ...fileTags(files)] : [];
    events.push(
      wilco.sign(
        message(text, [...placeTags, ...firstPartTags, ...encodeMessageTags({ ...messageTags, part })]),
        `${key}-${index}`,
      ),
    );
  }
  return events;
}

/** Makes the relay look-ups once, and returns a function that signs the events and can be called on each retry. */
export async function composeFinalMessage(author: Author, item: OutboxItem): Promise<() => NostrEvent[]> {
  const { wilco } = author;
  const { delivery, attempt, thread, request, sender, text } = item;
  const inThread = destinationFor(author, item.channel) === 'thread';
  const channel = inThread ? item.channel.id : await getOrCreateSoloChat(author, sender);
  const { words, pubkeys } = parseMentions(text);
  const draft =
    words.length + pubkeys.length > 0 ? await wilco.call('draft', { channel, text, aside: true }) : EMPTY_DRAFT;
  const messageTags = { turn: { delivery, attempt }, aside: true };

  const files: Attachment[] = [];
  for (const { name, type, data } of item.files)
    files.push(await wilco.upload(new File([Buffer.from(data, 'base64')], name, { type })));

  const posts = new Map<string, Post>();
  for (const { agent, channel: solo } of await findAsksToForward(author, draft)) {
    const placeTags = [['h', solo]];
    posts.set(`${item.id}-${agent.pubkey.slice(0, 16)}`, { placeTags, mentioned: [agent.pubkey], messageTags, files });
  }
  posts.set(item.id, {
    placeTags: [['h', channel], ...(inThread ? threadTags({ root: thread, parent: request?.id ?? thread }) : [])],
    mentioned: [...tagValues(draft, 'p'), ...(request || item.isFollowUp ? [sender.pubkey] : [])],
    messageTags: { ...messageTags, answers: request?.delivery },
    files,
  });

  // A message that has only files still has one part.
  const parts = text === '' ? [text] : splitIntoParts(text);
  return () => [...posts].flatMap(([key, post]) => signParts(wilco, parts, post, key));
}
