// Data in every released format must always open. If this fails, fix the code or add a migration. Never edit a fixture.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { verifyEvent } from 'nostr-tools/pure';
import { describe, expect, test } from 'vitest';
import { openArchive } from '../../src/admin/backup/archive.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { listAgents } from '../../src/home/agents.ts';
import { listChats } from '../../src/home/chats.ts';
import { Home } from '../../src/home/home.ts';
import { readSettings } from '../../src/home/settings.ts';
import { eventId } from '../../src/protocol/event.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { findProblem } from '../../src/store/damage/record-reader.ts';
import { SEARCH_TABLE } from '../../src/store/dump/dump.ts';
import { tagTerms, toEntry } from '../../src/store/log-entry.ts';
import { applyMigrations, migrations } from '../../src/store/migrate.ts';
import { bodyText } from '../../src/store/packing.ts';
import { untyped } from '../../src/store/record-sql.ts';
import { recordTables, sessionKey } from '../../src/store/records.ts';
import { openEngine } from '../../src/store/store.ts';
import { readVisibleState } from '../backup/visible-state.ts';
import { changeRows, runSql } from '../support/database.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { untilDelivery } from '../support/workspace.ts';

const FIXTURES = fileURLToPath(new URL('./fixtures', import.meta.url));

test('the current format has a fixture, which `npm run snapshot:storage` makes', () => {
  expect(readdirSync(FIXTURES)).toContain(Object.keys(migrations).at(-1)?.slice(0, 4));
});

/** Each event still has its id and signature, and is indexed under its tags. */
async function expectEventsIntact(database: string) {
  const entries = (await runSql(database, 'select * from event')).map(toEntry);
  const live = entries.filter(({ erased, isDamaged }) => !erased || isDamaged);
  expect(live.map(({ event }) => event.kind)).toContain(Kind.receipt);
  expect(live.filter(({ event }) => eventId(event) !== event.id || !verifyEvent(event))).toEqual([]);
  const tags = (await runSql(database, 'select seq, term from event_tag')).map(({ seq, term }) => `${seq} ${term}`);
  expect(tags).toEqual(
    expect.arrayContaining(live.flatMap(({ seq, event }) => tagTerms(event).map((term) => `${seq} ${term}`))),
  );
}

describe.each(readdirSync(FIXTURES))('format %s', (format) => {
  const path = (name: string) => join(FIXTURES, format, name);

  async function expectIntact(machine: Machine, database: string) {
    const { home } = machine;
    expect(readSettings(home, {}).timers.budget).toBe(7);
    expect(listAgents(home)).toMatchObject([{ name: 'echo', env: { FLAVOUR: 'plain' } }]);
    expect([...listChats(home, 'present'), ...listChats(home, 'left')]).toMatchObject([{ name: 'terminal' }]);

    const { url, ada } = await relayOn(sqlite, { database, key: home.key('relay'), ownerKey: home.key('identity') });
    // The relay would take a row out of use if it failed here.
    for (const { name } of Object.values(recordTables))
      for (const row of await runSql(database, `select id, body from ${name}`))
        expect(findProblem(name, row.id, JSON.parse(bodyText(name, row))), name).toBeNull();
    await expectEventsIntact(database);
    const [{ id: rotated }] = await runSql(database, 'select id from rotation');
    expect(sessionKey(rotated.slice(0, 64), { thread: rotated.slice(65) })).toBe(rotated);
    expect(await readVisibleState(ada.wilco)).toEqual(JSON.parse(readFileSync(path('visible-state.json'), 'utf8')));
    const tasks = await ada.wilco.call('tasks.list', {});
    const states = Object.fromEntries(tasks.map(({ title, state }) => [title, state]));
    expect(states).toMatchObject({
      ping: 'done',
      'say something forbidden': 'failed',
      'one for you': expect.stringMatching(/working|blocked/),
    });
    const failed = await ada.wilco.call('tasks.finished', { states: ['failed'], by: 'ada', agent: 'scout' });
    expect(failed.tasks).toMatchObject([{ title: 'say something forbidden', stuckOn: { state: 'failed' } }]);
    home.saveWorkspace({ ...home.workspace(), url });
    await machine.host.start();
    await untilDelivery(ada.wilco, (await ada.wilco.send('general', '@echo again')).id, { state: 'answered' });
    await machine.host.stop();
  }

  test('its home and SQLite database open intact, and its agent answers', async () => {
    const machine = new Machine();
    const database = machine.home.path('wilco.db');
    cpSync(path('home'), machine.home.dir, { recursive: true });
    writeFileSync(database, gunzipSync(readFileSync(path('wilco.db.gz'))));
    await expectIntact(machine, database);

    // If someone edited an old migration instead of adding one, this schema would differ from a new database's.
    expect(schemaOf(database)).toEqual(schemaOf((await relayOn(sqlite)).database));
  });

  onBothEngines('its backup', (engine) => {
    test('is restored intact, and its agent answers', async () => {
      const [database, machine] = [await engine.database(), new Machine()];
      await restore(machine.home, path('backup.wilco'), { database, agents: true });
      await expectIntact(machine, database);
    });
  });
});

/** Fills a database with the rows of the first release's backup, and leaves the later migrations to the relay. */
async function loadFormat0001(database: string) {
  const { header, pages } = await openArchive(join(FIXTURES, '0001', 'backup.wilco'));
  const engine = await openEngine({ database, onError: console.error });
  await engine.writer.transaction().execute(async (db) => {
    await applyMigrations(db, engine.name, header.migrations);
    for await (const { table, rows } of pages)
      if (table !== SEARCH_TABLE) await untyped(db).insertInto(table).values(rows).execute();
  });
  await engine.close();
}

onBothEngines('a database of format 0001', (engine) => {
  test.each([
    ['lack their fields', ({ id }) => ({ id })],
    ['are not JSON', () => '{"id": "'],
  ])('with rows that %s is upgraded, and an open ask fails visibly', async (_, change) => {
    const [home, database] = [new Home(join(FIXTURES, '0001', 'home')), await engine.database()];
    await loadFormat0001(database);
    const [{ id }] = await runSql(database, 'select id from delivery where asked_in is not null');
    await changeRows(database, 'delivery', `id = '${id}'`, change);
    const others = ['workflow', 'notifier', 'link'];
    for (const table of others) await changeRows(database, table, 'true', change);
    await runSql(database, `insert into identity values ('abc', '{"id": "')`);

    const options = { database, key: home.key('relay'), ownerKey: home.key('identity') };
    await expect(relayOn(engine, options)).rejects.toThrow("The row abc of the database's table identity is damaged");
    await runSql(database, "delete from identity where id = 'abc'");
    const relay = await relayOn(engine, options);
    const { wilco } = relay.ada;
    await wilco.call('workspace', {});
    await until(
      'the ask has failed',
      () => wilco.call('relay.problems', {}),
      ({ damaged }) => damaged.some(({ key, outcome }) => key === id && outcome === 'failed'),
    );
    expect(await wilco.call('tasks.list', {})).toContainEqual(
      expect.objectContaining({ title: 'ping', state: 'done' }),
    );
    await relay.restart(async () => {
      for (const line of relay.errors.splice(0)) expect(line).toContain('a stored record is damaged');
      for (const table of others) await runSql(database, `delete from ${table}`);
    });
  });
});

function schemaOf(path: string) {
  const database = new Database(path, { readonly: true });
  const statements = database.prepare('select sql from sqlite_schema order by name').pluck().all();
  database.close();
  return statements;
}
