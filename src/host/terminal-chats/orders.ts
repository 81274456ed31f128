// Joining, changing, merging and leaving by hand.
import type { z } from 'zod';
import type { ChatResults, chatOrderSchema, Joined } from '../../home/chat-messages.ts';
import { repositoryOf, roomsOfRepository } from '../../home/repository.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { jsonOf } from '../../protocol/event.ts';
import { admissionSchema } from '../../protocol/hosting.ts';
import type { Heartbeat } from '../link/heartbeat.ts';
import { type Changes, changed, withKey } from './changes.ts';
import type { Chat } from './chat.ts';
import type { Chats } from './chats.ts';
import { processOf } from './processes.ts';

export interface OrderParts {
  chats: Chats;
  heartbeat: Pick<Heartbeat, 'exchange'>;
}

type Order = z.output<typeof chatOrderSchema>;

function chatOf({ chats }: OrderParts, session: string): Chat {
  const chat = chats.all.find(({ record }) => record.session === session);
  if (!chat) throw new WilcoError('not_found', `No chat here has the session id ${session}. \`wilco who\` lists them.`);
  return chat;
}

function joined(chat: Chat, warnings: string[] = []): Joined {
  const { session, name, rooms, autonomy } = chat.describe();
  return { session, name, rooms, autonomy, warnings };
}

/** Resolves once the relay has the changes. If it refuses them or is away, the chat stays as it was. */
async function change({ heartbeat }: OrderParts, chat: Chat, changes: Changes): Promise<Joined> {
  const { name, autonomy, respondTo, pendingJoin } = chat.record;
  const { fields, warnings } = changed(chat.record, changes);
  chat.update(fields);
  try {
    await heartbeat.exchange();
    if (chat.refusal !== null) throw new WilcoError('conflict', chat.refusal);
  } catch (error) {
    chat.update({ name, autonomy, respondTo, pendingJoin });
    throw error;
  }
  const now = joined(chat, warnings);
  const missed = changes.joins?.filter((room) => !now.rooms.some((it) => it.toLowerCase() === room)) ?? [];
  warnings.push(...missed.map((room) => `Its owner cannot add anyone to ${room}, so it is not in there.`));
  if (now.autonomy < chat.record.autonomy)
    warnings.push(`A room's cap holds its autonomy at ${now.autonomy}. \`wilco rooms\` shows the caps.`);
  return now;
}

async function join(
  parts: OrderParts,
  { key, cwd, pid, ...changes }: Extract<Order, { type: 'join' }>,
): Promise<Joined> {
  const { chats } = parts;
  const [repository, process] = await Promise.all([repositoryOf(cwd), processOf(pid)]);
  const present = chats.withKey(key);
  if (present) return change(parts, present, changes);

  const left = chats.leftWithKey(key);
  const chat = left ? chats.admit(left) : chats.arrive({ harness: null, repository, autonomy: 0 });
  const listed = roomsOfRepository(chat.record.repository);
  chat.update({ keys: withKey(chat.record.keys, key), process });
  try {
    const now = await change(parts, chat, { ...changes, joins: [...listed.rooms, ...changes.joins] });
    return { ...now, warnings: [...listed.warnings, ...now.warnings] };
  } catch (error) {
    chats.leave(chat, { resumable: left !== undefined });
    throw error;
  }
}

async function merge(parts: OrderParts, chat: Chat, doubles: Chat[]): Promise<Joined> {
  const now = await change(parts, chat, { duplicates: doubles.map(({ record }) => record.pubkey) });
  for (const double of doubles) {
    chat.update({ keys: [...new Set([...double.record.keys, ...chat.record.keys])] });
    parts.chats.leave(double, { resumable: false });
  }
  await parts.heartbeat.exchange();
  return now;
}

async function leave({ chats, heartbeat }: OrderParts, chat: Chat): Promise<Joined> {
  chats.leave(chat, { dismissed: true });
  const unheard = await heartbeat.exchange().then(
    () => [],
    (error: Error) => [`The relay will hear of it later: ${error.message}`],
  );
  return joined(chat, unheard);
}

/** The owner's signed command, from wherever their key is. */
export async function admit(parts: OrderParts, content: string): Promise<void> {
  const { chat: pubkey, whom, besides } = jsonOf(admissionSchema).parse(content);
  const chat = parts.chats.get(pubkey);
  if (!chat) throw new WilcoError('not_found', 'That chat has left. `wilco who` lists those that are present.');
  const before = chat.record.respondTo;
  if (besides && before === 'anyone') return;
  const adds = besides && Array.isArray(before) && Array.isArray(whom);
  await change(parts, chat, { respondTo: adds ? [...new Set([...before, ...whom])] : whom });
}

export async function obey(parts: OrderParts, order: Order): Promise<ChatResults[Order['type']]> {
  switch (order.type) {
    case 'join':
      return join(parts, order);
    case 'change':
      return change(parts, chatOf(parts, order.session), order);
    case 'merge': {
      const doubles = order.doubles.filter((session) => session !== order.session);
      return merge(
        parts,
        chatOf(parts, order.session),
        doubles.map((session) => chatOf(parts, session)),
      );
    }
    case 'leave':
      return leave(parts, chatOf(parts, order.session));
    case 'list':
      return parts.chats.all.map((chat) => chat.describe());
  }
}
