// The interface that handlers of event kinds implement, and helpers for reading an event's tags.
import type { Act } from '../../policy/act.ts';
import { mayRead } from '../../policy/read.ts';
import type { Directory } from '../../protocol/directory.ts';
import { Refusal } from '../../protocol/errors.ts';
import { hex64, type NostrEvent, tagValue, tagValues } from '../../protocol/event.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { RelayNode } from './node.ts';
import type { Placement, Transaction } from './transaction.ts';

export interface IncomingEvent {
  tx: Transaction;
  event: NostrEvent;
  /** The authenticated account. It is the event's author, except for a gift wrap. */
  actor: string;
  /** Set when a refused answer is posted again: the id of its ask. That ask has failed, so it cannot be inferred. */
  retriedAsk: string | undefined;
  /** Adds the event to the log. */
  saveEvent(placement?: Placement): LogEntry;
}

export interface HandlerResult {
  /** The text of the OK frame. */
  reply?: string;
  warnings?: string[];
  /** Whether the event answers, serves or steers work that is already open. */
  continuesWork?: boolean;
}

/** A handler returns the act that an event needs, and how to apply it. `apply` runs only if the gate allows the act. */
export type KindHandler = (incoming: IncomingEvent) => { act: Act; apply(): HandlerResult | undefined };

export type KindHandlers = Record<number, KindHandler>;

/** What the relay does with each kind of event. */
export interface KindTable {
  handlers: KindHandlers;
  /** Work that needs no stored data, and is done once, before the write: parsing a file, or building a query. */
  preparations: Record<number, (node: RelayNode, actor: string, event: NostrEvent) => void>;
  /** Kinds that clients may not send. */
  relayOnly: ReadonlySet<number>;
  /** Commands. Their timestamp must be as recent as a sign-in's. */
  timeSensitive: ReadonlySet<number>;
  /** Kinds that start work or only take up space, and so are refused while the disk is below its reserve. */
  refusedOnLowDisk: ReadonlySet<number>;
}

export function channelOf(event: NostrEvent): string {
  const [channel, ...others] = new Set(tagValues(event, 'h'));
  if (channel === undefined) throw new Refusal('invalid', 'channel-scoped events must include an h tag');
  // Otherwise the gate would check one channel, and clients would show the event in another.
  if (others.length > 0) throw new Refusal('invalid', 'an event belongs to one channel, and this has several h tags');
  return channel;
}

const isPubkey = (text: string | undefined): text is string => hex64.safeParse(text).success;

/** The distinct accounts in an event's `p` tags. Throws if a key is malformed, or if there are too few or too many. */
export function pubkeysOf(directory: Directory, event: NostrEvent, min: number, max: number): string[] {
  const keys = [...new Set(tagValues(event, 'p').map((key) => directory.accountOf(key)))];
  if (!keys.every(isPubkey)) throw new Refusal('invalid', 'a p tag must hold a public key in lowercase hex');
  if (keys.length >= min && keys.length <= max) return keys;
  throw new Refusal('invalid', `this kind takes ${min === max ? min : `${min} to ${max}`} p tag${max > 1 ? 's' : ''}`);
}

export const pubkeyOf = (directory: Directory, event: NostrEvent): string =>
  pubkeysOf(directory, event, 1, 1)[0] as string;

/** The value of an optional tag. Throws if it is not one of `choices`. */
export function readChoiceTag<Choice extends string>(
  event: NostrEvent,
  name: string,
  choices: readonly Choice[],
): Choice | undefined {
  const value = tagValue(event, name);
  if (value === undefined || choices.includes(value as Choice)) return value as Choice | undefined;
  throw new Refusal('invalid', `${name} must be one of ${choices.join(', ')}`);
}

/** Finds an event that the actor may read. Any other event is treated as missing. */
export function findVisibleEntry({ tx, actor }: IncomingEvent, id: string | undefined): LogEntry | undefined {
  const entry = id === undefined ? undefined : tx.data.events.get(id);
  return entry && !entry.erased && mayRead(tx.directory, actor, entry) ? entry : undefined;
}
