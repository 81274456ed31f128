import { hash } from 'node:crypto';
import type { NostrEvent } from '../protocol/event.ts';
import { findableTags, type ScopedEvent } from '../protocol/filter.ts';
import { Kind } from '../protocol/kinds.ts';
import { parseJson } from './damage/parse-json.ts';
import { pack, unpack } from './packing.ts';
import type { RowSource } from './rows.ts';
import type { EventRow } from './schema.ts';

/** An event in the log. */
export interface LogEntry extends ScopedEvent {
  seq: number;
  /** The relay's time, in milliseconds. The event's `created_at` is only what its author claims. */
  storedAt: number;
  /** For a message: its thread's root, which may be the message itself, and its depth below that root. */
  thread: string | null;
  depth: number;
  /** For an edit, a reaction, a receipt, or a later part of a long answer: the message that it refers to. */
  target: string | null;
  /** Set for replaceable events and reactions. At most one event has each address. */
  address: string | null;
  writeKey: string | null;
  /** Deleted or replaced. Its tags and content are gone. */
  erased: boolean;
  /** Set if it counts as erased only because what is stored cannot be read. */
  isDamaged?: true;
}

export const logEntrySource: RowSource<LogEntry, 'address' | 'write_key'> = {
  key: (entry) => entry.event.id,
  columns: (entry) => ({ address: entry.address, write_key: entry.writeKey }),
  lookups: ['address', 'write_key'],
};

/** A receipt's tags and content name these. */
const knownToReceipt = ({ channel, target }: Pick<EventRow, 'channel' | 'target'>): string => `${channel}${target}`;

/** Every event that is read passes through here, so this checks only what readers would trip over. */
function parseEvent({ id, pubkey, created_at, kind }: EventRow, json: string): NostrEvent | undefined {
  const { tags, content, sig } = (parseJson(json) ?? {}) as Partial<NostrEvent>;
  const isIntact =
    typeof content === 'string' && typeof sig === 'string' && Array.isArray(tags) && tags.every(Array.isArray);
  return isIntact ? { id, pubkey, created_at, kind, tags, content, sig } : undefined;
}

export function toEntry(row: EventRow): LogEntry {
  const { seq, id, pubkey, kind, created_at, channel, audience, thread, depth, target, address, packed } = row;
  const json = packed ? unpack('receipt', knownToReceipt(row), packed) : row.json;
  const event = json === null ? undefined : parseEvent(row, json);
  return {
    event: event ?? { id, pubkey, kind, created_at, tags: [], content: '', sig: '' },
    seq,
    storedAt: row.stored_at,
    channel,
    audience,
    thread,
    depth,
    target,
    address,
    writeKey: row.write_key,
    erased: !event,
    ...(!event && json !== null && { isDamaged: true }),
  };
}

export function toRow({
  event,
  seq,
  storedAt,
  channel,
  audience,
  thread,
  depth,
  target,
  address,
  writeKey,
  erased,
}: LogEntry): EventRow {
  const { id, pubkey, kind, created_at, tags, content, sig } = event;
  const json = erased ? null : JSON.stringify({ tags, content, sig });
  const packed = json && kind === Kind.receipt ? pack('receipt', knownToReceipt({ channel, target }), json) : null;
  return {
    seq,
    id,
    pubkey,
    kind,
    created_at,
    stored_at: storedAt,
    channel,
    audience,
    thread,
    depth,
    target,
    address,
    write_key: writeKey,
    json: packed ? null : json,
    packed,
  };
}

/** A tag as stored in the index: 96 bits of its digest, which is too many for anyone to match another's. */
export const tagTerm = (name: string, value: string): string =>
  hash('sha256', JSON.stringify([name, value]), 'base64url').slice(0, 16);

/** `h` is left out, because the `channel` column covers it. */
export function tagTerms(event: NostrEvent): string[] {
  const terms = findableTags(event).flatMap(([name = '', value]) =>
    /^[a-gi-zA-Z]$/.test(name) && value !== undefined ? [tagTerm(name, value)] : [],
  );
  return [...new Set(terms)];
}

/**
 * Some characters expand into many when normalized, and PostgreSQL indexes less than 1 MB of a text. The longest plain
 * message still fits.
 */
const MAX_INDEXED_LENGTH = 270_000;

/** Wilco splits the words itself, so that both engines find the same messages. */
export function searchWords(text: string): string[] {
  // Marks are removed first too, because normalizing sorts a run of them in quadratic time.
  const plain = text
    .replace(/\p{M}/gu, '')
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .slice(0, MAX_INDEXED_LENGTH);
  // Chinese and Japanese leave no spaces, so each of their characters is a word.
  return plain.replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, ' $& ').match(/[\p{L}\p{N}]{1,64}/gu) ?? [];
}
