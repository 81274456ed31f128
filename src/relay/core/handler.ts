import type { Act } from '../../policy/act.ts';
import { mayRead } from '../../policy/read.ts';
import { Refusal } from '../../protocol/errors.ts';
import { hex64, type NostrEvent, tagValue, tagValues } from '../../protocol/event.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { Placement, Transaction } from './transaction.ts';

export interface IncomingEvent {
  tx: Transaction;
  event: NostrEvent;
  /** The authenticated key. It is the event's author, except for a gift wrap. */
  actor: string;
  /** For a refused answer that is posted again: its ask, which has failed since and so would not be inferred. */
  retriedAsk: string | undefined;
  /** Adds the event to the log. */
  saveEvent(placement?: Placement): LogEntry;
}

export interface HandlerResult {
  /** The text of the OK. */
  reply?: string;
  warnings?: string[];
  /** Whether it answers, serves or steers work that is open already. */
  continues?: boolean;
}

/** A handler says what an event would do. The pipeline asks the gate, and only then lets it happen. */
export type KindHandler = (write: IncomingEvent) => { act: Act; apply(): HandlerResult | undefined };

export type KindHandlers = Record<number, KindHandler>;

/** What the relay does with each kind of event. */
export interface KindTable {
  handlers: KindHandlers;
  /** Kinds that clients may not send. */
  relayOnly: ReadonlySet<number>;
  /** Commands, whose timestamp must be as fresh as a sign-in's. */
  urgent: ReadonlySet<number>;
  /** Kinds that start work or only take up space, and so are refused while the disk is below its reserve. */
  deferrable: ReadonlySet<number>;
}

export function channelOf(event: NostrEvent): string {
  const [channel, ...others] = new Set(tagValues(event, 'h'));
  if (channel === undefined) throw new Refusal('invalid', 'channel-scoped events must include an h tag');
  // It would be judged in one channel, and shown by clients in another.
  if (others.length > 0) throw new Refusal('invalid', 'an event belongs to one channel, and this has several h tags');
  return channel;
}

const isPubkey = (text: string | undefined): text is string => hex64.safeParse(text).success;

/** The distinct keys of an event's `p` tags, where each must be one. */
export function pubkeysOf(event: NostrEvent, least: number, most: number): string[] {
  const keys = [...new Set(tagValues(event, 'p'))];
  if (!keys.every(isPubkey)) throw new Refusal('invalid', 'a p tag must hold a public key in lowercase hex');
  if (keys.length >= least && keys.length <= most) return keys;
  throw new Refusal(
    'invalid',
    `this kind takes ${least === most ? least : `${least} to ${most}`} p tag${most > 1 ? 's' : ''}`,
  );
}

export const pubkeyOf = (event: NostrEvent): string => pubkeysOf(event, 1, 1)[0] as string;

/** A tag's value, which must be one of a few if the tag is there. */
export function choiceOf<Choice extends string>(
  event: NostrEvent,
  name: string,
  choices: readonly Choice[],
): Choice | undefined {
  const value = tagValue(event, name);
  if (value === undefined || choices.includes(value as Choice)) return value as Choice | undefined;
  throw new Refusal('invalid', `${name} must be one of ${choices.join(', ')}`);
}

/** An event that the actor can read. To them, any other does not exist. */
export function visibleEntry({ tx, actor }: IncomingEvent, id: string | undefined): LogEntry | undefined {
  const entry = id === undefined ? undefined : tx.data.events.get(id);
  return entry && !entry.erased && mayRead(tx.directory, actor, entry) ? entry : undefined;
}
