// Fetching a chat's unread messages. The relay hears of it only once they are in hand, so none is lost on the way.
import type { Inbox, Received } from '../../home/chat-messages.ts';
import type { InternalOutput } from '../../protocol/internal.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Heartbeat } from '../heartbeat.ts';
import type { RelayLink } from '../relay-link.ts';
import { faultOfTurn } from '../trust.ts';
import type { Chat } from './chat.ts';

export interface ReceiveParts {
  link: Pick<RelayLink, 'call'>;
  heartbeat: Pick<Heartbeat, 'hurry' | 'caughtUp'>;
}

type Waiting = InternalOutput<'unread'>['waiting'][number];

const PATIENCE = 10 * SECOND;

const received = ({ message, delivery, purpose, room, outcome }: Waiting): Received => ({
  ...message,
  ...{ delivery, purpose, room, outcome },
});

/** A prompt to a chat is code execution too, so its asks pass the same check as a hosted agent's. */
function faultOf({ record: { name, authTag, respondTo } }: Chat, { purpose, turn, message }: Waiting): string | null {
  if (purpose !== 'ask') return null;
  if (turn?.request?.text !== message.text) return 'the request is not what was signed';
  return faultOfTurn({ name, owner: authTag[1], respondTo }, turn);
}

export async function receive({ link, heartbeat }: ReceiveParts, chat: Chat): Promise<Inbox> {
  const { waiting, more } = await link.call('unread', () => ({}), { agent: chat.record.pubkey });
  const judged = waiting.flatMap((it) => (chat.hasFetched(it.delivery) ? [] : [{ it, fault: faultOf(chat, it) }]));
  const fetched = judged.flatMap(({ it, fault }) => (fault === null ? [it] : []));
  chat.noteFetched(
    fetched.flatMap(({ delivery, work }) => (work === null ? [delivery] : [delivery, work])),
    judged.flatMap(({ it, fault }) => (fault === null ? [] : [{ delivery: it.delivery, detail: fault }])),
  );
  const cause = fetched.findLast(({ purpose }) => purpose !== 'fyi');
  if (cause) chat.chain = { cause: cause.delivery, origin: cause.origin };
  if (waiting.length > 0 && !chat.record.everDelivered) chat.update({ everDelivered: true });
  heartbeat.hurry();
  await heartbeat.caughtUp(PATIENCE);

  const { session, name, rooms } = chat.describe();
  const open = chat.attention.owed.filter(({ id }) => !fetched.some(({ delivery }) => delivery === id));
  return {
    session,
    name,
    rooms,
    messages: fetched.map(received),
    more,
    open,
    everDelivered: chat.record.everDelivered,
  };
}
