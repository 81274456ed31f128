// Fetches a chat's unread messages. They are reported as fetched only once the host has them, so none can be lost.

import type { Logger } from 'pino';
import type { LocalFile } from '../../home/attachments.ts';
import type { ChatInbox, ReceivedMessage } from '../../home/chat-messages.ts';
import type { Home } from '../../home/home.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import type { Attachment } from '../../protocol/files.ts';
import type { HostOutput } from '../../protocol/host-operations.ts';
import { SECOND } from '../../protocol/time.ts';
import { receivedFolder, saveReceived } from '../files/received.ts';
import type { Heartbeat } from '../link/heartbeat.ts';
import type { RelayLink } from '../link/relay-link.ts';
import { hasUsedMemory } from '../memory/memory.ts';
import { externalSourceOf, recordExternalText } from '../trust/external.ts';
import { findProblemWithTurn, joinFileHashes } from '../trust/verify.ts';
import type { Chat } from './chat.ts';

export interface ReceiveDeps {
  home: Home;
  log: Logger;
  link: Pick<RelayLink, 'as' | 'call'>;
  heartbeat: Heartbeat;
  ownerKeys(): OwnerKeys;
}

type UnreadMessage = HostOutput<'unread'>['waiting'][number];

const DOWNLOAD_TIMEOUT_MS = 10 * SECOND;

/** A file that does not download in time gets no path, and can be fetched later. It must not delay its message. */
async function downloadFiles(
  { home, link, log }: ReceiveDeps,
  chat: Chat,
  waiting: UnreadMessage,
): Promise<ReceivedMessage> {
  const { message, delivery, purpose, room, outcome, external = null } = waiting;
  const folder = receivedFolder(home, chat.record.pubkey, message.thread);
  const save = (file: Attachment): Promise<string | null> =>
    saveReceived(link.as(chat.key), folder, file, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS)).catch((err) => {
      log.warn({ err, file: file.sha256 }, "Cannot fetch a chat's file.");
      return null;
    });
  const files = await Promise.all(
    message.files.map(
      async (file): Promise<LocalFile> => ({ ...file, path: purpose === 'fyi' ? null : await save(file) }),
    ),
  );
  return { ...message, files, delivery, purpose, room, outcome, external };
}

/** Prompting a chat can run code too, so its asks get the same check as a hosted agent's. */
function findProblemWithAsk(
  { home, ownerKeys }: ReceiveDeps,
  { record, key }: Chat,
  { purpose, turn, message, external }: UnreadMessage,
): string | null {
  if (purpose !== 'ask') return null;
  if (external && hasUsedMemory(home, { key }))
    return 'the request is external, and this chat has used its memory; ask another chat or a hosted agent';
  if (turn?.request?.text !== message.text || joinFileHashes(turn.request.files) !== joinFileHashes(message.files))
    return 'the request does not match what was signed';
  return findProblemWithTurn({ name: record.name, owner: ownerKeys(), respondTo: record.respondTo }, turn);
}

const withVerifiedSource = (it: UnreadMessage): UnreadMessage => ({
  ...it,
  external: it.external ?? (it.turn ? externalSourceOf(it.turn) : undefined),
});

/** The chat's asks join the chain of the last work that it fetched. If any of that work is external, that comes first. */
function joinChain(chat: Chat, fetched: UnreadMessage[]): void {
  const work = fetched.filter(({ purpose }) => purpose !== 'fyi');
  const cause = work.findLast(({ external }) => external) ?? work.at(-1);
  if (!cause) return;
  const { delivery, origin, parties, external: source } = cause;
  chat.chain = { cause: delivery, origin, parties, external: source ? { source, delivery } : chat.chain.external };
}

export async function receiveUnread(deps: ReceiveDeps, chat: Chat): Promise<ChatInbox> {
  const { home, link, heartbeat } = deps;
  const { waiting, more } = await link.call('unread', () => ({}), { agent: chat.record.pubkey });
  const checked = waiting
    .map(withVerifiedSource)
    .flatMap((it) => (chat.hasFetched(it.delivery) ? [] : [{ it, problem: findProblemWithAsk(deps, chat, it) }]));
  const fetched = checked.flatMap(({ it, problem }) => (problem === null ? [it] : []));
  if (fetched.some(({ external }) => external)) recordExternalText(home, chat.record.pubkey);
  chat.recordFetched(
    fetched.flatMap(({ delivery, work }) => (work === null ? [delivery] : [delivery, work])),
    checked.flatMap(({ it, problem }) => (problem === null ? [] : [{ delivery: it.delivery, detail: problem }])),
  );
  joinChain(chat, fetched);
  if (waiting.length > 0 && !chat.record.everDelivered) chat.update({ everDelivered: true });
  const [messages] = await Promise.all([
    Promise.all(fetched.map((it) => downloadFiles(deps, chat, it))),
    // If this heartbeat fails, the next one reports what was fetched.
    Promise.allSettled([heartbeat.sendAndWait()]),
  ]);

  const { session, name, rooms } = chat.describe();
  const open = chat.nudges.owed.filter(({ id }) => !fetched.some(({ delivery }) => delivery === id));
  return {
    session,
    name,
    rooms,
    messages,
    more,
    open,
    everDelivered: chat.record.everDelivered,
  };
}
