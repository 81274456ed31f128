// The tools that read conversations.
import { z } from 'zod';
import { shortId } from '../protocol/explain.ts';
import { channelName, messageLine, UNTRUSTED_TEXT_NOTE, utcClock } from './format.ts';
import { type Actor, asReadOnly, defineTool, getCurrentTurn, nonEmptyString } from './tool.ts';

/** How many characters of a message are shown in a list, in search results, and when it is read alone. */
const MAX_TEXT_LENGTH = { listed: 2000, found: 400, alone: 60_000 };

const limit = (defaultValue: number): z.ZodDefault<z.ZodInt> => z.int().min(1).max(100).default(defaultValue);

async function resolveLocation(
  actor: Actor,
  channel?: string,
  thread?: string,
): Promise<{ channel: string; thread?: string }> {
  if (channel) return { channel, thread };
  const found = await (thread ? actor.wilco.call('messages.get', { id: thread }) : getCurrentTurn(actor, 'channel'));
  return { channel: found.channel, thread: found.thread };
}

const read = defineTool(
  'Read the newest messages of a channel or a thread, oldest first. Default: this thread.',
  {
    channel: nonEmptyString.optional().describe("A channel's name or id."),
    thread: nonEmptyString.optional().describe('The id of any message in the thread.'),
    message: nonEmptyString.optional().describe('Only this message, in full.'),
    before: nonEmptyString.optional().describe('Only messages older than this one.'),
    limit: limit(20),
  },
  async ({ channel, thread, message, before, limit }, actor) => {
    const { wilco } = actor;
    if (message) {
      const found = await wilco.call('messages.get', { id: message });
      return [UNTRUSTED_TEXT_NOTE, messageLine(found, utcClock(wilco), MAX_TEXT_LENGTH.alone)];
    }
    const beforeSeq = before ? (await wilco.call('messages.get', { id: before })).seq : undefined;
    const location = await resolveLocation(actor, channel, thread);
    const { messages, more } = await wilco.call('messages.list', { ...location, limit, beforeSeq });
    if (!messages[0]) return ['No messages.'];
    return [
      UNTRUSTED_TEXT_NOTE,
      ...(more ? [`There are older messages: set \`before\` to ${shortId(messages[0].id)}.`] : []),
      ...messages.map((listed) => messageLine(listed, utcClock(wilco), MAX_TEXT_LENGTH.listed)),
    ];
  },
);

const search = defineTool(
  'Find messages that have all these words, best match first, in the channels that both you and the person you work for may read.',
  { text: nonEmptyString, channel: nonEmptyString.optional(), limit: limit(10) },
  async (input, { wilco }) => {
    const [found, channels] = await Promise.all([wilco.call('search', input), wilco.call('channels.list', {})]);
    const names = new Map(channels.map((channel) => [channel.id, channelName(channel)]));
    const lines = found.map(
      (it) =>
        `${names.get(it.channel) ?? shortId(it.channel)} ${messageLine(it, utcClock(wilco), MAX_TEXT_LENGTH.found)}`,
    );
    return lines.length > 0 ? [UNTRUSTED_TEXT_NOTE, ...lines] : ['No message has all those words.'];
  },
);

const who = defineTool('List every person and agent with their status, and the channels.', {}, async (_, { wilco }) => {
  const [members, channels] = await Promise.all([wilco.call('who', {}), wilco.call('channels.list', {})]);
  const lines = members
    .filter(({ archived }) => !archived)
    .map(({ name, pubkey, owner, status, rooms }) => {
      const kind = rooms ? `terminal chat${rooms.length > 0 ? ` in ${rooms.join(', ')}` : ''}` : 'agent';
      const description = owner ? `${owner}'s ${kind}` : 'person';
      return `${name} (${pubkey === wilco.pubkey ? `you, ${description}` : description}): ${status}`;
    });
  const streams = channels.filter(({ type, archived }) => type !== 'dm' && !archived);
  return [...lines, `Channels: ${streams.map(channelName).join(', ')}`];
});

export const readTools = { read: asReadOnly(read), search: asReadOnly(search), who: asReadOnly(who) };
