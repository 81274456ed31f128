// Finds a message in a channel by the id that someone typed.
import { WilcoError } from '../../../protocol/errors.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { channelView } from '../../core/channel-view.ts';
import { findId } from '../../core/lookup.ts';
import type { Call } from '../../core/operation.ts';

export async function findMessageIn(
  call: Call,
  channel: string,
  typed: string,
): Promise<LogEntry & { thread: string }> {
  const [entry] = await call.node.store
    .query(call.caller, { type: 'readChannel', channel })
    .log.byIds([(await findId(call, typed)).message]);
  if (entry?.thread && entry.channel === channel) return { ...entry, thread: entry.thread };
  const { directory } = call.node.store;
  const other = entry?.channel ? directory.channel(entry.channel) : undefined;
  const where = other
    ? `is in ${other.type === 'dm' ? '' : '#'}${channelView(directory, other, call.caller).name}`
    : 'is elsewhere';
  throw new WilcoError('user_error', `Message ${typed} ${where}. Use that channel instead.`);
}
