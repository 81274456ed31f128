// The single entry point for events, whether they come from a socket, an HTTP route, an operation or a host.
import { Refusal } from '../../protocol/errors.ts';
import { digest, type NostrEvent } from '../../protocol/event.ts';
import { isEphemeral, Kind } from '../../protocol/kinds.ts';
import { limits } from '../../protocol/limits.ts';
import { readWriteKey } from '../../protocol/message-tags.ts';
import { SECOND } from '../../protocol/time.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import { describeClockSkew } from '../auth/authenticator.ts';
import type { HandlerResult, KindTable } from './handler.ts';
import type { RelayNode } from './node.ts';
import { checkThreadStays } from './retention.ts';
import { checkSize } from './size-limits.ts';
import { addressOf, type Placement, type Transaction } from './transaction.ts';

export interface IngestResult extends HandlerResult {
  /** The log entry for this write. For a duplicate, it is the entry of the earlier write. */
  entry?: LogEntry;
  isDuplicate?: boolean;
}

function checkClock({ timeSensitive }: KindTable, event: NostrEvent, now: number): void {
  // A gift wrap's timestamp is randomized on purpose.
  if (event.kind === Kind.giftWrap) return;
  const skew = describeClockSkew(
    event,
    now,
    timeSensitive.has(event.kind) ? limits.authClockSeconds : limits.eventClockSeconds,
  );
  if (skew)
    throw new Refusal(
      'invalid',
      `event timestamp too far from server time: ${skew}`,
      'Correct the clock of the machine that signed it.',
      { reason: 'clock' },
    );
}

/** Throws unless the event is the actor's own, of a kind that clients may send. */
export async function checkAuthor(node: RelayNode, actor: string, event: NostrEvent): Promise<void> {
  if (node.kinds.relayOnly.has(event.kind)) throw new Refusal('restricted', 'relay-only kind');
  if (event.kind === Kind.socketAuth || event.kind === Kind.httpAuth || event.kind === Kind.fileAuth)
    throw new Refusal('invalid', 'an auth event cannot be published');
  if (!(await node.schnorr.verify(event))) throw new Refusal('invalid', 'bad event id or signature');
  if (event.pubkey === node.store.directory.currentKey(actor) || event.kind === Kind.giftWrap) return;
  node.store.requireLiveKey();
  throw new Refusal('invalid', 'event pubkey does not match authenticated identity');
}

/** The checks that need no stored data. */
export async function checkEvent(node: RelayNode, actor: string, event: NostrEvent): Promise<void> {
  await checkAuthor(node, actor, event);
  checkSize(event);
}

function writeKeyOf({ directory }: Transaction, event: NostrEvent): string | null {
  const key = readWriteKey(event);
  return key === undefined ? null : digest(`${directory.accountOf(event.pubkey)}:${key}`);
}

/** The entry of an earlier write with this event's id, or with its author and write key. */
export function findDuplicate(tx: Transaction, event: NostrEvent): LogEntry | undefined {
  const { data } = tx;
  const key = writeKeyOf(tx, event);
  const [sameKey] = key === null ? [] : data.events.where('write_key', key);
  return data.events.get(event.id) ?? sameKey;
}

/** NIP-01: the later of two versions wins. Within the same second, the lower id wins. */
const isNewer = (a: NostrEvent, b: NostrEvent): boolean =>
  a.created_at > b.created_at || (a.created_at === b.created_at && a.id < b.id);

/** An entry from before the clock was set back is older than whatever comes now, though its date is later. */
export const isStoredInFuture = ({ storedAt }: LogEntry, now: number): boolean => storedAt > now + SECOND;

/**
 * Applies an event that has passed `checkEvent`. `retriedAsk` is set when a refused answer is posted again, and then
 * the event's timestamp may be old.
 */
export function applyEvent(
  tx: Transaction,
  actor: string,
  event: NostrEvent,
  retriedAsk?: string,
  handler = tx.kinds.handlers[event.kind],
): IngestResult {
  const earlier = findDuplicate(tx, event);
  if (earlier) return { entry: earlier, isDuplicate: true, reply: 'duplicate: already processed' };
  if (retriedAsk === undefined) checkClock(tx.kinds, event, tx.now);
  if (!handler) throw new Refusal('restricted', 'unknown event kind');

  const address = addressOf(tx.directory, event);
  const [previous] = address === null ? [] : tx.data.events.where('address', address);
  let entry: LogEntry | undefined;
  const saveEvent = (placement: Placement = {}): LogEntry => {
    checkThreadStays(tx, placement);
    if (previous) tx.data.erase(previous);
    entry = tx.data.append({ address, ...placement, event, writeKey: writeKeyOf(tx, event) });
    return entry;
  };
  const { act, apply } = handler({ tx, event, actor, saveEvent, retriedAsk });
  tx.authorize(actor, act);
  if (previous && isNewer(previous.event, event) && !isStoredInFuture(previous, tx.now))
    return { reply: 'duplicate: a newer version is stored' };
  const outcome = apply();
  return { ...outcome, entry };
}

/** Only applying a message shows whether it is an answer, so this check comes last. Throwing undoes the write. */
function checkDiskReserve({ disk, kinds }: RelayNode, { kind }: NostrEvent, accepted: IngestResult): IngestResult {
  if (kinds.refusedOnLowDisk.has(kind) && !accepted.isDuplicate && !accepted.continuesWork) disk.checkReserve();
  return accepted;
}

/** Handles one event from an authenticated key. Resolves once it is on disk, to what `describe` returns. */
export async function ingest<Result>(
  node: RelayNode,
  actor: string,
  event: NostrEvent,
  describe: (accepted: IngestResult, tx: Transaction | null) => Result,
): Promise<Result> {
  node.rates.take('write', actor);
  await checkAuthor(node, actor, event);
  try {
    checkSize(event);
    node.kinds.preparations[event.kind]?.(node, actor, event);
    if (event.kind in node.kinds.handlers || !isEphemeral(event.kind))
      return await node.store.write(actor, { type: 'sendEvent' }, (tx) =>
        describe(checkDiskReserve(node, event, applyEvent(tx, actor, event)), tx),
      );
    checkClock(node.kinds, event, node.store.now());
    await node.relayEphemeral(node, event);
    return describe({}, null);
  } catch (error) {
    if (error instanceof Refusal) await node.onRefused(node, event, error);
    throw error;
  }
}

/** The text of an OK frame. It includes the warnings, because other clients may show it. */
export const okText = ({ reply, warnings = [] }: IngestResult): string => reply ?? warnings.join(' ');
