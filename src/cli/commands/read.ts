import type { Command } from 'commander';
import type { Wilco } from '../../client/wilco.ts';
import { shortId } from '../../protocol/explain.ts';
import { limits } from '../../protocol/limits.ts';
import type { ChannelView, MessageView } from '../../protocol/shapes.ts';
import { followMessages } from '../follow.ts';
import { define } from '../help.ts';
import { integerParser } from '../input.ts';
import { note, show } from '../output.ts';
import { keepTrying } from '../retry.ts';
import { connect, ignoreNotFound } from '../session.ts';
import { localClock } from '../text/layout.ts';
import { channelLabels, messageLines } from '../text/messages.ts';

interface ReadOptions {
  thread?: string;
  before?: string;
  limit?: number;
  follow?: boolean;
}

/** Returns undefined for a DM that does not exist yet, because reading should not create one. */
async function findChannel(wilco: Wilco, channel: string): Promise<ChannelView | undefined> {
  const lookup = wilco.call('channels.get', { channel });
  if (!channel.startsWith('@')) return lookup;
  return (await Promise.all([wilco.call('members.get', { name: channel }), lookup.catch(ignoreNotFound)]))[1];
}

async function read(wilco: Wilco, ref: string, options: ReadOptions): Promise<void> {
  const findMessage = (id: string | undefined): Promise<MessageView> | undefined =>
    id === undefined ? undefined : wilco.call('messages.get', { id });
  const [{ me }, inThread, before] = await Promise.all([
    wilco.call('me', {}),
    findMessage(options.thread),
    findMessage(options.before),
  ]);
  const channel = await (options.follow ? wilco.channel(ref) : findChannel(wilco, ref));
  if (!channel) return show([], () => 'No messages yet.');

  const thread = inThread?.thread;
  const query = { channel: channel.id, thread, limit: options.limit, beforeSeq: before?.seq };
  const { messages, more, head } = await wilco.call('messages.list', query);
  const render = (message: MessageView): string[] => messageLines(message, localClock(wilco.now()));
  const markSeen = async (seen: MessageView[]): Promise<void> => {
    if (me.type === 'person' && seen.length > 0) await wilco.call('seen', { messages: seen.map(({ id }) => id) });
  };

  if (more && messages[0])
    note(`There are older messages. To see them, add --before ${shortId(messages[0].id)} or raise --limit.`);
  if (options.follow) for (const message of messages) show(message, render);
  else show(messages, (all) => (all.length > 0 ? all.flatMap(render) : 'No messages yet.'));
  await markSeen(messages);
  if (!options.follow) return;

  for await (const message of followMessages(wilco, channel.id, head)) {
    if (thread && message.thread !== thread) continue;
    show(message, render);
    await keepTrying(() => markSeen([message]));
  }
}

/** `wilco read 3fa2b1c4` reads that message's thread, unless a channel has that name or id. */
async function readChannelOrThread(ref: string, options: ReadOptions): Promise<void> {
  const wilco = connect();
  const mayBeMessage = /^[0-9a-f]{4,64}$/i.test(ref) && !(await findChannel(wilco, ref).catch(ignoreNotFound));
  const message = mayBeMessage && (await wilco.call('messages.get', { id: ref }).catch(ignoreNotFound));
  return message ? read(wilco, message.channel, { thread: message.id, ...options }) : read(wilco, ref, options);
}

async function search(words: string[], options: { channel?: string; limit?: number }): Promise<void> {
  const wilco = connect();
  const [found, channels] = await Promise.all([
    wilco.call('search', { ...options, text: words.join(' ') }),
    wilco.call('channels.list', {}),
  ]);
  const channelNames = channelLabels(channels);
  show(found, (messages) =>
    messages.length > 0
      ? messages.flatMap((message) => messageLines(message, localClock(wilco.now()), channelNames.get(message.channel)))
      : 'No message has all those words.',
  );
}

export function register(program: Command): void {
  const limit = integerParser('--limit', 1, limits.eventsPerFilter);
  define(
    program,
    'read <channel>',
    "show a channel's newest messages, or a message's thread",
    'read general',
    'read general --thread 3fa2b1c4 --follow',
    'read @scout --limit 10',
    'read 3fa2b1c4',
  )
    .option('--thread <id>', "show only this message's thread")
    .option('--limit <n>', 'how many messages to show (default: 50)', limit)
    .option('--before <id>', 'show only messages older than this one')
    .option('--follow', 'keep showing new messages as they arrive')
    .action(readChannelOrThread);
  define(program, 'search <text...>', 'find messages that have all these words', 'search flaky test --channel dev')
    .option('--channel <channel>', 'search only this channel')
    .option('--limit <n>', 'how many messages to show (default: 20)', limit)
    .action(search);
}
