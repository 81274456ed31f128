import { digest, type NostrEvent } from '../protocol/event.ts';
import { findableTags, type Placed } from '../protocol/filter.ts';
import type { Source } from './rows.ts';
import type { EventRow } from './schema.ts';

/** An event in the log. */
export interface LogEntry extends Placed {
  seq: number;
  /** The relay's time, in milliseconds. `created_at` is the author's word. */
  storedAt: number;
  /** For a message: its thread's root, which may be itself, and how far below that it is. */
  thread: string | null;
  depth: number;
  /** The message that it is about: for an edit, a reaction, a receipt, or a later part of a long answer. */
  target: string | null;
  /** At most one event has each address: a replaceable event's, or a reaction's. */
  address: string | null;
  writeKey: string | null;
  /** Deleted or replaced. Its tags and content are gone. */
  erased: boolean;
}

export const entries: Source<LogEntry, 'address' | 'write_key'> = {
  key: (entry) => entry.event.id,
  columns: (entry) => ({ address: entry.address, write_key: entry.writeKey }),
  lookups: ['address', 'write_key'],
};

export function toEntry(row: EventRow): LogEntry {
  const { seq, id, pubkey, kind, created_at, channel, audience, thread, depth, target, address, json } = row;
  const event: NostrEvent =
    json === null ? { id, pubkey, kind, created_at, tags: [], content: '', sig: '' } : JSON.parse(json);
  return {
    event,
    seq,
    storedAt: row.stored_at,
    channel,
    audience,
    thread,
    depth,
    target,
    address,
    writeKey: row.write_key,
    erased: json === null,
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
  const { id, pubkey, kind, created_at } = event;
  const json = erased ? null : JSON.stringify(event);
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
    json,
  };
}

/** A tag as the index holds it. PostgreSQL can index neither a NUL nor a long text, so odd values are digested. */
export const tagTerm = (name: string, value: string): string =>
  /^[ -~]{0,100}$/.test(value) ? `${name}:${value}` : `${name}#${digest(JSON.stringify(value))}`;

/** `h` is left out: the `channel` column serves for it. */
export function tagTerms(event: NostrEvent): string[] {
  const terms = findableTags(event).flatMap(([name = '', value]) =>
    /^[a-gi-zA-Z]$/.test(name) && value !== undefined ? [tagTerm(name, value)] : [],
  );
  return [...new Set(terms)];
}

/** Some characters unfold into many, and PostgreSQL indexes under 1 MB of a text. The longest plain one fits. */
const MOST_INDEXED = 270_000;

/** Words are cut here, and not by the engines, so that both find the same messages. */
export function searchWords(text: string): string[] {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().slice(0, MOST_INDEXED);
  // Chinese and Japanese leave no spaces, so each of their characters is a word.
  return plain.replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, ' $& ').match(/[\p{L}\p{N}]{1,64}/gu) ?? [];
}
