// The tools that read conversations.
import { z } from 'zod';
import { shortId } from '../protocol/explain.ts';
import { type Actor, reading, tool, turnOf, word } from './tool.ts';
import { channelName, clockOf, DATA_NOTE, messageLine } from './words.ts';

/** Characters of a text that are shown in a list, in a search, and alone. */
const LONGEST = { listed: 2000, found: 400, alone: 60_000 };

const limit = (usual: number): z.ZodDefault<z.ZodInt> => z.int().min(1).max(100).default(usual);

async function placeOf(actor: Actor, channel?: string, thread?: string): Promise<{ channel: string; thread?: string }> {
  if (channel) return { channel, thread };
  const found = await (thread ? actor.wilco.call('messages.get', { id: thread }) : turnOf(actor, 'channel'));
  return { channel: found.channel, thread: found.thread };
}

const read = tool(
  'The newest messages of a channel or a thread, oldest first. Default: this thread.',
  {
    channel: word.optional().describe("A channel's name or id."),
    thread: word.optional().describe('The id of any message in the thread.'),
    message: word.optional().describe('Only this message, in full.'),
    before: word.optional().describe('Only those older than this message.'),
    limit: limit(20),
  },
  async ({ channel, thread, message, before, limit }, actor) => {
    const { wilco } = actor;
    if (message) {
      const whole = await wilco.call('messages.get', { id: message });
      return [DATA_NOTE, messageLine(whole, clockOf(wilco), LONGEST.alone)];
    }
    const beforeSeq = before ? (await wilco.call('messages.get', { id: before })).seq : undefined;
    const place = await placeOf(actor, channel, thread);
    const { messages, more } = await wilco.call('messages.list', { ...place, limit, beforeSeq });
    if (!messages[0]) return ['No messages.'];
    return [
      DATA_NOTE,
      ...(more ? [`There are more, before ${shortId(messages[0].id)}.`] : []),
      ...messages.map((listed) => messageLine(listed, clockOf(wilco), LONGEST.listed)),
    ];
  },
);

const search = tool(
  'Find messages that have all these words, best first, where both you and the person you work for may read.',
  { text: word, channel: word.optional(), limit: limit(10) },
  async (input, { wilco }) => {
    const [found, channels] = await Promise.all([wilco.call('search', input), wilco.call('channels.list', {})]);
    const names = new Map(channels.map((channel) => [channel.id, channelName(channel)]));
    const lines = found.map(
      (it) => `${names.get(it.channel) ?? shortId(it.channel)} ${messageLine(it, clockOf(wilco), LONGEST.found)}`,
    );
    return lines.length > 0 ? [DATA_NOTE, ...lines] : ['No message has all those words.'];
  },
);

const who = tool('Every person and agent, with their status; and the channels.', {}, async (_, { wilco }) => {
  const [members, channels] = await Promise.all([wilco.call('who', {}), wilco.call('channels.list', {})]);
  const lines = members
    .filter(({ archived }) => !archived)
    .map(({ name, pubkey, owner, status, rooms }) => {
      const kind = rooms ? `terminal chat${rooms.length > 0 ? ` in ${rooms.join(', ')}` : ''}` : 'agent';
      const what = owner ? `${owner}'s ${kind}` : 'person';
      return `${name} (${pubkey === wilco.pubkey ? `you, ${what}` : what}): ${status}`;
    });
  const streams = channels.filter(({ type, archived }) => type !== 'dm' && !archived);
  return [...lines, `Channels: ${streams.map(channelName).join(', ')}`];
});

export const readers = { read: reading(read), search: reading(search), who: reading(who) };
