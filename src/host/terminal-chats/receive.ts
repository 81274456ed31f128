// Fetches a chat's unread messages. They are reported as fetched only once the host has them, so none can be lost.

import type { Logger } from 'pino';
import { ownerOf } from '../../home/agents.ts';
import type { LocalFile } from '../../home/attachments.ts';
import type { ChatInbox, ReceivedMessage } from '../../home/chat-messages.ts';
import type { Home } from '../../home/home.ts';
import type { Attachment } from '../../protocol/files.ts';
import type { HostOutput } from '../../protocol/host-operations.ts';
import { SECOND } from '../../protocol/time.ts';
import { receivedFolder, saveReceived } from '../files/received.ts';
import type { Heartbeat } from '../link/heartbeat.ts';
import type { RelayLink } from '../link/relay-link.ts';
import { findProblemWithTurn, joinFileHashes } from '../trust/verify.ts';
import type { Chat } from './chat.ts';

export interface ReceiveDeps {
  home: Home;
  log: Logger;
  link: Pick<RelayLink, 'as' | 'call'>;
  heartbeat: Heartbeat;
}

type UnreadMessage = HostOutput<'unread'>['waiting'][number];

const DOWNLOAD_TIMEOUT_MS = 10 * SECOND;

/** A file that does not download in time gets no path, and can be fetched later. It must not delay its message. */
async function downloadFiles(
  { home, link, log }: ReceiveDeps,
  chat: Chat,
  waiting: UnreadMessage,
): Promise<ReceivedMessage> {
  const { message, delivery, purpose, room, outcome } = waiting;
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
  return { ...message, files, delivery, purpose, room, outcome };
}

/** Prompting a chat can run code too, so its asks get the same check as a hosted agent's. */
function findProblemWithAsk({ record }: Chat, { purpose, turn, message }: UnreadMessage): string | null {
  if (purpose !== 'ask') return null;
  if (turn?.request?.text !== message.text || joinFileHashes(turn.request.files) !== joinFileHashes(message.files))
    return 'the request does not match what was signed';
  return findProblemWithTurn({ name: record.name, owner: ownerOf(record), respondTo: record.respondTo }, turn);
}

export async function receiveUnread(deps: ReceiveDeps, chat: Chat): Promise<ChatInbox> {
  const { link, heartbeat } = deps;
  const { waiting, more } = await link.call('unread', () => ({}), { agent: chat.record.pubkey });
  const checked = waiting.flatMap((it) =>
    chat.hasFetched(it.delivery) ? [] : [{ it, problem: findProblemWithAsk(chat, it) }],
  );
  const fetched = checked.flatMap(({ it, problem }) => (problem === null ? [it] : []));
  chat.recordFetched(
    fetched.flatMap(({ delivery, work }) => (work === null ? [delivery] : [delivery, work])),
    checked.flatMap(({ it, problem }) => (problem === null ? [] : [{ delivery: it.delivery, detail: problem }])),
  );
  const cause = fetched.findLast(({ purpose }) => purpose !== 'fyi');
  if (cause) chat.chain = { cause: cause.delivery, origin: cause.origin, parties: cause.parties };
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
