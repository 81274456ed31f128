// Handles the commands that join, change, merge, leave and list chats.
import type { z } from 'zod';
import type { ChatResults, chatCommandSchema, JoinedChat } from '../../home/chat-messages.ts';
import { readRepositoryRooms, repositoryOf } from '../../home/repository.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { jsonOf } from '../../protocol/event.ts';
import { chatRespondToSchema } from '../../protocol/hosting.ts';
import type { Heartbeat } from '../link/heartbeat.ts';
import { appendKey, applyChatChanges, type ChatChanges } from './changes.ts';
import type { Chat } from './chat.ts';
import type { ChatRegistry } from './chat-registry.ts';
import { findProcess } from './processes.ts';

export interface ChatCommandDeps {
  chats: ChatRegistry;
  heartbeat: Heartbeat;
}

type ChatCommand = z.output<typeof chatCommandSchema>;

function requireChat({ chats }: ChatCommandDeps, session: string): Chat {
  const chat = chats.all.find(({ record }) => record.session === session);
  if (!chat)
    throw new WilcoError(
      'not_found',
      `No chat here has the session id ${session}. Run \`wilco who\` to list the chats.`,
    );
  return chat;
}

function describeJoin(chat: Chat, warnings: string[] = []): JoinedChat {
  const { session, name, rooms, autonomy } = chat.describe();
  return { session, name, rooms, autonomy, warnings };
}

/** Resolves once the relay has the changes. If the relay refuses them or is unreachable, they are rolled back. */
async function change({ heartbeat }: ChatCommandDeps, chat: Chat, changes: ChatChanges): Promise<JoinedChat> {
  const { name, autonomy, respondTo, pendingJoin } = chat.record;
  const { fields, warnings } = applyChatChanges(chat.record, changes);
  chat.update(fields);
  try {
    await heartbeat.sendAndWait();
    if (chat.refusal !== null) throw new WilcoError('conflict', chat.refusal);
  } catch (error) {
    chat.update({ name, autonomy, respondTo, pendingJoin });
    throw error;
  }
  const result = describeJoin(chat, warnings);
  const missed = changes.joins?.filter((room) => !result.rooms.some((it) => it.toLowerCase() === room)) ?? [];
  warnings.push(...missed.map((room) => `The chat did not join ${room}, because its owner cannot add members there.`));
  if (result.autonomy < chat.record.autonomy)
    warnings.push(`A room's cap limits its autonomy to ${result.autonomy}. Run \`wilco rooms\` to see the caps.`);
  return result;
}

async function join(
  deps: ChatCommandDeps,
  { key, cwd, pid, ...changes }: Extract<ChatCommand, { type: 'join' }>,
): Promise<JoinedChat> {
  const { chats } = deps;
  const [repository, process] = await Promise.all([repositoryOf(cwd), findProcess(pid)]);
  const present = chats.findByKey(key);
  if (present) return change(deps, present, changes);

  const left = chats.findLeftByKey(key);
  const chat = left ? chats.activate(left) : chats.create({ harness: null, repository, autonomy: 0 });
  const listed = readRepositoryRooms(chat.record.repository);
  chat.update({ keys: appendKey(chat.record.keys, key), process });
  try {
    const result = await change(deps, chat, { ...changes, joins: [...listed.rooms, ...changes.joins] });
    return { ...result, warnings: [...listed.warnings, ...result.warnings] };
  } catch (error) {
    chats.leave(chat, { resumable: left !== undefined });
    throw error;
  }
}

async function merge(deps: ChatCommandDeps, chat: Chat, duplicates: Chat[]): Promise<JoinedChat> {
  const result = await change(deps, chat, { duplicates: duplicates.map(({ record }) => record.pubkey) });
  for (const duplicate of duplicates) {
    chat.update({ keys: [...new Set([...duplicate.record.keys, ...chat.record.keys])] });
    deps.chats.leave(duplicate, { resumable: false });
  }
  await deps.heartbeat.sendAndWait();
  return result;
}

async function leave({ chats, heartbeat }: ChatCommandDeps, chat: Chat): Promise<JoinedChat> {
  chats.leave(chat, { dismissed: true });
  const warnings = await heartbeat.sendAndWait().then(
    () => [],
    (error: Error) => [`The relay will be updated later: ${error.message}`],
  );
  return describeJoin(chat, warnings);
}

/** Changes whom a chat answers. This is a signed command, so the owner can send it from any machine with their key. */
export async function setChatRespondTo(deps: ChatCommandDeps, content: string): Promise<void> {
  const { chat: pubkey, whom, besides } = jsonOf(chatRespondToSchema).parse(content);
  const chat = deps.chats.get(pubkey);
  if (!chat)
    throw new WilcoError('not_found', 'That chat has left. Run `wilco who` to list the chats that are present.');
  const before = chat.record.respondTo;
  if (besides && before === 'anyone') return;
  const adds = besides && Array.isArray(before) && Array.isArray(whom);
  await change(deps, chat, { respondTo: adds ? [...new Set([...before, ...whom])] : whom });
}

export async function runChatCommand(
  deps: ChatCommandDeps,
  command: ChatCommand,
): Promise<ChatResults[ChatCommand['type']]> {
  switch (command.type) {
    case 'join':
      return join(deps, command);
    case 'change':
      return change(deps, requireChat(deps, command.session), command);
    case 'merge': {
      const duplicates = command.doubles.filter((session) => session !== command.session);
      return merge(
        deps,
        requireChat(deps, command.session),
        duplicates.map((session) => requireChat(deps, session)),
      );
    }
    case 'leave':
      return leave(deps, requireChat(deps, command.session));
    case 'list':
      return deps.chats.all.map((chat) => chat.describe());
  }
}
