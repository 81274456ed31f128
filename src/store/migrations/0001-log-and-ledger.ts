import { type Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';

const recordTables: Record<string, string[]> = {
  identity: [],
  channel: [],
  delivery: [
    'seq bigint not null',
    'state text not null',
    'reason text',
    'message text not null',
    'cause text',
    'sender text',
    'open_to text',
    'open_at text',
    'asked_in text',
    'holder text',
    'held_for text',
    'declined_by text',
    'left_by text',
    'due_at bigint',
    'due_for text',
    'escalated_at bigint',
  ],
  budget: [],
  lease: ['state text not null'],
  file_lease: ['state text not null'],
  command: ['pending_for text', 'kept_until bigint not null'],
  link: ['sealed_until bigint'],
  notifier: ['person text not null'],
  allowed_origin: ['state text not null'],
  news: ['topic text not null', 'waiting_for text', 'due_at bigint not null'],
  workflow: ['state text not null', 'watches text', 'due_at bigint'],
  run: ['seed text not null', 'began_at bigint not null', 'under_way_in text', 'due_at bigint not null'],
  file: ['sha256 text', 'check_at bigint'],
  upload: ['file text not null', 'uploader text not null'],
  holding: ['file text not null', 'message text not null', 'channel text not null'],
  kept_answer: [],
  last_answer: [],
  last_error: [],
  history: [],
  dismissal: [],
  pace: [],
  read_position: [],
  rotation: [],
  restoration: [],
};

/** Each leaves out the rows whose first column is null, so an index of open work stays as small as that work. */
const indexes: Record<string, string[]> = {
  event: [
    'channel, kind, seq',
    'channel, created_at',
    'kind, created_at',
    'pubkey, created_at',
    'thread, seq',
    'target, kind',
    'address',
    'write_key',
  ],
  delivery: [
    'message',
    'cause',
    'sender, seq',
    'sender, state',
    'open_to',
    'open_at',
    'asked_in',
    'holder',
    'held_for',
    'declined_by, seq',
    'left_by',
    'due_at',
    'escalated_at',
  ],
  command: ['pending_for'],
  file: ['sha256', 'check_at'],
  upload: ['file', 'uploader'],
  holding: ['file', 'message', 'channel'],
  news: ['topic', 'waiting_for', 'due_at'],
  workflow: ['watches', 'due_at'],
  run: ['seed, began_at', 'under_way_in', 'due_at'],
};

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  const isSqlite = engine === 'sqlite';
  const statements = [
    `create table log_head (workspace text not null, log_id text not null, seq bigint not null,
       version bigint not null, directory_version bigint not null, only_row integer primary key default 1 check (only_row = 1))`,
    // Only under the very name "integer" does SQLite make the key its row id.
    `create table event (seq ${isSqlite ? 'integer' : 'bigint'} primary key, id text not null unique,
       pubkey text not null, kind integer not null, created_at bigint not null, stored_at bigint not null,
       channel text, audience text, thread text, depth integer not null, target text, address text, write_key text,
       json text)`,
    'create index event_top_level on event (channel, seq) where thread = id and target is null',
    `create table event_tag (term text not null, seq bigint not null, primary key (term, seq)) ${isSqlite ? 'without rowid' : ''}`,
    `create table file_chunk (file text not null, place integer not null, bytes ${isSqlite ? 'blob' : 'bytea'} not null,
       primary key (file, place))`,
    ...(isSqlite
      ? [`create virtual table event_search using fts5(words, content='', contentless_delete=1, tokenize='ascii')`]
      : [
          'create table event_search (rowid bigint primary key, words tsvector not null)',
          'create index event_search_words on event_search using gin (words)',
          'create unlogged table cluster_change (slot integer primary key, version bigint not null, body text not null)',
          'create table cluster_node (id text primary key, seen_at bigint not null)',
          'create table cluster_break (began bigint primary key, ended bigint not null)',
          'create table cluster_signature (id text primary key, kept_until bigint not null)',
        ]),
    ...Object.entries(recordTables).map(
      ([table, columns]) =>
        `create table ${table} (${['id text primary key', ...columns, 'body text not null'].join(', ')})`,
    ),
    ...Object.entries(indexes).flatMap(([table, all]) =>
      all.map((columns) => {
        const names = columns.split(', ');
        return `create index ${table}_by_${names.join('_')} on ${table} (${columns}) where ${names[0]} is not null`;
      }),
    ),
  ];
  // Ids are found by prefix, so they must sort by their bytes. In Danish, "aa" comes after "z".
  const text = isSqlite ? 'text' : 'text collate "C"';
  for (const statement of statements) await sql.raw(statement.replace(/\btext\b/g, text)).execute(db);
}
