// Where an answer goes, and how it is tagged.
import { type DeliveryView, isOpen } from '../protocol/delivery.ts';
import { destinationOf } from '../protocol/destination.ts';
import { withDisplayNames } from '../protocol/display-names.ts';
import { WilcoError } from '../protocol/errors.ts';
import { type Tag, type Template, tagValues } from '../protocol/event.ts';
import { shortId } from '../protocol/explain.ts';
import { encodeMessageTags, threadTags } from '../protocol/message-tags.ts';
import { message } from '../protocol/templates.ts';
import { getOrCreateSoloChat } from './solo-chat.ts';
import type { Wilco } from './wilco.ts';

export type Answerable = Pick<DeliveryView, 'id' | 'channel' | 'thread' | 'message' | 'from'>;

/**
 * If the relay refuses to draft an answer, it will refuse the answer too. The answer is sent anyway, so that the relay
 * keeps its text for `wilco retry`.
 */
function nullIfRefused(error: unknown): null {
  if (error instanceof WilcoError && !error.retryable) return null;
  throw error;
}

/** Finds an ask addressed to the caller, by its delivery id or its message id. Throws if it cannot be answered yet. */
export async function findAsk(wilco: Wilco, id: string): Promise<DeliveryView> {
  const [{ me }, { deliveries }] = await Promise.all([wilco.call('me', {}), wilco.call('why', { id })]);
  const own = withDisplayNames(deliveries).find(({ to, purpose }) => to === me.name && purpose === 'ask');
  if (!own) {
    const fix = 'To write in its thread, use `send` with --reply-to (in the tool, reply_to).';
    throw new WilcoError('not_found', `${shortId(id)} is not an ask for you. ${fix}`);
  }
  const awaited = own.caused.filter(({ state }) => isOpen(state)).map(({ to }) => to);
  if (awaited.length === 0) return own;
  const fix = 'End your turn and answer when the result wakes you, or `cancel` that ask first.';
  throw new WilcoError('conflict', `Not posted: your ask to ${awaited.join(' and ')} is still open. ${fix}`);
}

export const threadTagsFor = ({ channel, thread, message }: Answerable): Tag[] => [
  ['h', channel],
  ...threadTags({ root: thread, parent: message }),
];

/**
 * Builds an answer in the ask's thread or, if the DM rule forbids that, in a Solo chat with the asker and the owner.
 */
export async function composeAnswer(wilco: Wilco, ask: Answerable, text: string): Promise<Template> {
  const [{ me, ownerPubkey: owner }, asker, inThread] = await Promise.all([
    wilco.call('me', {}),
    wilco.call('members.get', { name: withDisplayNames(ask).from }).catch(nullIfRefused),
    wilco.call('draft', { channel: ask.channel, text, aside: true }).catch(nullIfRefused),
  ]);
  const movesToSolo = owner && asker && inThread && destinationOf(inThread.channel, me.pubkey, owner) === 'solo';
  const solo = movesToSolo ? await getOrCreateSoloChat({ name: me.name, owner, wilco }, asker) : null;
  const draft = solo ? await wilco.call('draft', { channel: solo, text, aside: true }) : inThread;

  const mentioned = new Set([...(draft ? tagValues(draft, 'p') : []), ...(asker ? [asker.pubkey] : [])]);
  return message(text, [
    ...(solo ? [['h', solo]] : threadTagsFor(ask)),
    ...[...mentioned].map((pubkey) => ['p', pubkey]),
    ...encodeMessageTags({ answers: ask.id, aside: true }),
  ]);
}
