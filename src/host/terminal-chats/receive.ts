// Fetching a chat's unread messages. The relay hears of it only once they are in hand, so none is lost on the way.

import type { Logger } from 'pino';
import { ownerOf } from '../../home/agents.ts';
import type { LocalFile } from '../../home/attachments.ts';
import type { Inbox, Received } from '../../home/chat-messages.ts';
import type { Home } from '../../home/home.ts';
import type { Attachment } from '../../protocol/files.ts';
import type { HostOutput } from '../../protocol/host-operations.ts';
import { SECOND } from '../../protocol/time.ts';
import { receivedFolder, saveReceived } from '../files/received.ts';
import type { Heartbeat } from '../link/heartbeat.ts';
import type { RelayLink } from '../link/relay-link.ts';
import { faultOfTurn, hashesOf } from '../trust/verify.ts';
import type { Chat } from './chat.ts';

export interface ReceiveParts {
  home: Home;
  log: Logger;
  link: Pick<RelayLink, 'as' | 'call'>;
  heartbeat: Pick<Heartbeat, 'exchange'>;
}

type Waiting = HostOutput<'unread'>['waiting'][number];

const PATIENCE = 10 * SECOND;

/** A file that does not come in time has no path, and can be asked for later. Its message must not wait for it. */
async function received({ home, link, log }: ReceiveParts, chat: Chat, waiting: Waiting): Promise<Received> {
  const { message, delivery, purpose, room, outcome } = waiting;
  const folder = receivedFolder(home, chat.record.pubkey, message.thread);
  const save = (file: Attachment): Promise<string | null> =>
    saveReceived(link.as(chat.key), folder, file, AbortSignal.timeout(PATIENCE)).catch((err) => {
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

/** A prompt to a chat is code execution too, so its asks pass the same check as a hosted agent's. */
function faultOf({ record }: Chat, { purpose, turn, message }: Waiting): string | null {
  if (purpose !== 'ask') return null;
  if (turn?.request?.text !== message.text || hashesOf(turn.request.files) !== hashesOf(message.files))
    return 'the request is not what was signed';
  return faultOfTurn({ name: record.name, owner: ownerOf(record), respondTo: record.respondTo }, turn);
}

export async function receive(parts: ReceiveParts, chat: Chat): Promise<Inbox> {
  const { link, heartbeat } = parts;
  const { waiting, more } = await link.call('unread', () => ({}), { agent: chat.record.pubkey });
  const judged = waiting.flatMap((it) => (chat.hasFetched(it.delivery) ? [] : [{ it, fault: faultOf(chat, it) }]));
  const fetched = judged.flatMap(({ it, fault }) => (fault === null ? [it] : []));
  chat.noteFetched(
    fetched.flatMap(({ delivery, work }) => (work === null ? [delivery] : [delivery, work])),
    judged.flatMap(({ it, fault }) => (fault === null ? [] : [{ delivery: it.delivery, detail: fault }])),
  );
  const cause = fetched.findLast(({ purpose }) => purpose !== 'fyi');
  if (cause) chat.chain = { cause: cause.delivery, origin: cause.origin, parties: cause.parties };
  if (waiting.length > 0 && !chat.record.everDelivered) chat.update({ everDelivered: true });
  const [messages] = await Promise.all([
    Promise.all(fetched.map((it) => received(parts, chat, it))),
    // If this heartbeat fails, the next one says what was fetched.
    Promise.allSettled([heartbeat.exchange()]),
  ]);

  const { session, name, rooms } = chat.describe();
  const open = chat.attention.owed.filter(({ id }) => !fetched.some(({ delivery }) => delivery === id));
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
