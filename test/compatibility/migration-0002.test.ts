// The fixture of format 0001 has no running turn, huddle or merged chat, so those records are written here.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { chatPath, readChat } from '../../src/home/chats.ts';
import { Home } from '../../src/home/home.ts';
import { migrateHome } from '../../src/home/migrate.ts';
import { applyMigrations } from '../../src/store/migrate.ts';
import { openEngine } from '../../src/store/store.ts';
import { onBothEngines } from '../support/engines.ts';
import { scratchDir } from '../support/scope.ts';

const DELIVERY_COLUMNS = { seq: 1, state: 'working', message: 'm' };
const approval = { id: 'a', command: 'echo \u0000 "settled"', since: 1 };
const dmRefusal = { reason: 'publish_refused', detail: 'agents cannot post in direct messages; start a Solo chat' };

/** The old table, the new table, the other columns, the old record and the new record. */
const RECORDS = [
  [
    'delivery',
    'delivery',
    DELIVERY_COLUMNS,
    { taker: 'hosted', losses: 2, grip: { said: { id: 'x' }, approvals: [{ ...approval, settled: 'timeout' }] } },
    {
      recipientType: 'hosted',
      lostAttempts: 2,
      claim: { lastMessage: { id: 'x' }, approvals: [{ ...approval, resolution: 'timeout' }] },
    },
  ],
  [
    'delivery',
    'delivery',
    DELIVERY_COLUMNS,
    { ...dmRefusal, grip: null },
    { ...dmRefusal, claim: null, refusalReason: 'dm_rule' },
  ],
  ['lease', 'lease', { state: 'live' }, { overtime: [{ agent: 'a' }] }, { closedTurns: [{ agent: 'a' }] }],
  ['identity', 'identity', {}, { chat: { heir: 'b', repo: 'api' } }, { chat: { mergedInto: 'b', repo: 'api' } }],
  ['identity', 'identity', {}, { name: 'heir' }, { name: 'heir' }],
  [
    'channel',
    'channel',
    {},
    { huddle: { carrier: null, isBare: true } },
    { huddle: { servedBy: null, isAudioOnly: true } },
  ],
  ['restoration', 'restoration', {}, { settled: true }, { applied: true }],
  ['news', 'notification', { topic: 't', due_at: 1 }, { state: 'told' }, { state: 'sent' }],
  ['news', 'notification', { topic: 't', due_at: 1 }, { state: 'waiting' }, { state: 'waiting' }],
  ['holding', 'message_file', { file: 'f', message: 'm', channel: 'c' }, { file: 'f' }, { file: 'f' }],
  ['pace', 'throttle', {}, { uses: [1] }, { uses: [1] }],
];

async function format0001(engine) {
  const opened = await openEngine({ database: await engine.database(), onError: console.error });
  await opened.writer.transaction().execute((db) => applyMigrations(db, opened.name, ['0001-log-and-ledger']));
  return opened;
}

const migrateTo0002 = ({ writer, name }) =>
  writer.transaction().execute((db) => applyMigrations(db, name, ['0002-plain-names']));

onBothEngines('migration 0002', (engine) => {
  test('renames each stored field, and changes nothing else', async () => {
    const opened = await format0001(engine);
    const db = opened.writer;
    for (const [id, [table, , columns, record]] of RECORDS.entries())
      await db
        .insertInto(table)
        .values({ id: `${id}`, ...columns, body: JSON.stringify(record) })
        .execute();
    await migrateTo0002(opened);
    const found = [];
    for (const [id, [, table]] of RECORDS.entries())
      found.push(JSON.parse((await db.selectFrom(table).select('body').where('id', '=', `${id}`).execute())[0].body));
    await opened.close();
    expect(found).toEqual(RECORDS.map((record) => record.at(-1)));
  });

  test('reaches every row of a table that takes several pages', async () => {
    const opened = await format0001(engine);
    const body = JSON.stringify({ taker: 'person', grip: null });
    const rows = Array.from({ length: 1001 }, (_, id) => ({ id: `${id}`, ...DELIVERY_COLUMNS, body }));
    await opened.writer.insertInto('delivery').values(rows).execute();
    await migrateTo0002(opened);
    const bodies = await sql`select distinct body from delivery`.execute(opened.writer);
    await opened.close();
    expect(bodies.rows.map((row) => JSON.parse(row.body))).toEqual([{ recipientType: 'person', claim: null }]);
  });
});

test("a chat's unconfirmed changes survive the upgrade of its file, and a damaged file is left alone", () => {
  const home = new Home(scratchDir());
  const stored = new URL('./fixtures/0001/home/chats/present/5ffd5726f1e1e646.json', import.meta.url);
  const { wish: _, ...chat } = JSON.parse(readFileSync(stored, 'utf8'));
  const wish = { insists: true, joins: ['shared:api'], leaves: [], absorbs: [chat.pubkey] };
  const [path, damaged] = [chatPath(home, 'left', chat.session), chatPath(home, 'left', 'f'.repeat(16))];
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ ...chat, wish }));
  writeFileSync(damaged, '{"wish":');

  migrateHome(home);
  migrateHome(home);
  const pendingJoin = { exactName: true, joins: ['shared:api'], leaves: [], duplicates: [chat.pubkey] };
  expect(readChat(home, 'left', chat.session)).toEqual({ ...chat, pendingJoin });
  expect(readFileSync(damaged, 'utf8')).toBe('{"wish":');
  const copy = home.path('chats.before-0002', 'left', `${chat.session}.json`);
  expect(JSON.parse(readFileSync(copy, 'utf8'))).toEqual({ ...chat, wish });
});
