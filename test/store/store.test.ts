import { statSync } from 'node:fs';
import { sql } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { digest } from '../../src/protocol/event.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { limits } from '../../src/protocol/limits.ts';
import { inspectDatabase } from '../../src/store/inspect.ts';
import { openPostgres } from '../../src/store/postgres.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { Store } from '../../src/store/store.ts';
import { UnitOfWork } from '../../src/store/unit-of-work.ts';
import type { Commit } from '../../src/store/writer.ts';
import { type Engine, onBothEngines, postgresql, sqlite } from '../support/engines.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { freePort } from '../support/ports.ts';
import { scratchDir } from '../support/scope.ts';

const CHANNEL = '00000000-0000-4000-8000-000000000000';
const AUTHOR = digest('author');

async function open(database: string, workspace = digest('workspace')) {
  const commits: Commit[] = [];
  const errors: Error[] = [];
  const sign = async (ids: string[]) => ids.map((id) => `signed ${id}`);
  const store = await Store.open({
    database,
    workspace,
    sign,
    onCommit: (commit) => commits.push(commit),
    onError: (error) => errors.push(error),
  });
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= store.close());
  onTestFinished(close);
  return { store, commits, close };
}

/** A direct connection to the database that bypasses the store. */
function direct(engine: Engine, database: string) {
  const other = engine === sqlite ? openSqlite(database) : openPostgres(database, console.error);
  onTestFinished(() => other.close());
  return async (statement: string) => (await sql.raw(statement).execute(other.writer)).rows;
}

function post(data: UnitOfWork, content: string, fields = {}, placement = {}) {
  const event = {
    id: digest(content),
    pubkey: AUTHOR,
    created_at: 1,
    kind: Kind.message,
    tags: [],
    content,
    sig: 'sig',
    ...fields,
  };
  const entry = data.append({ event, channel: CHANNEL, thread: event.id, ...placement });
  data.index(entry.seq, content);
  return entry;
}

const count = (data: UnitOfWork) => {
  const spent = (data.budgets.get('counter')?.spent ?? 0) + 1;
  data.budgets.put({ id: 'counter', spent, since: 0 });
  return spent;
};

const contents = async (store: Store, filter = {}) => {
  const query = { filter: { tags: {}, ...filter }, reader: AUTHOR, readerKeys: [AUTHOR], channels: [CHANNEL] };
  return (await store.log.newest(query, { limit: 10_000, upTo: store.head.seq })).map(({ event }) => event.content);
};

const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);

onBothEngines('the store', (engine) => {
  test('writes that wait share a transaction, are numbered in order, and each sees those before it', async () => {
    const { store, commits } = await open(await engine.database());
    const results = await Promise.all(
      upTo(1200).map((n) => store.write((data) => [post(data, `m${n}`).seq, count(data)])),
    );
    expect(results).toEqual(upTo(1200).map((n) => [n, n]));
    expect(commits.flatMap(({ entries }) => entries.map(({ seq }) => seq))).toEqual(upTo(1200));
    expect(commits.length).toBeLessThanOrEqual(4);
  });

  test('a write resolves only once another connection can read it', async () => {
    const database = await engine.database();
    const { store } = await open(database);
    const query = direct(engine, database);
    await query('select 1');
    await store.write((data) => post(data, 'stored'));
    expect(await query('select seq from event')).toEqual([{ seq: 1 }]);
  });

  test('a read sees one commit, though another comes between its round trips', async () => {
    const { store } = await open(await engine.database());
    const setBoth = (spent: number) =>
      store.write((data) => ['first', 'second'].map((id) => data.budgets.put({ id, spent, since: 0 })));
    const readBoth = () =>
      store.read(({ budgets }) => [budgets.get('first')?.spent, budgets.get('first') && budgets.get('second')?.spent]);
    await setBoth(1);
    const { resolve } = UnitOfWork.prototype;
    const spy = vi.spyOn(UnitOfWork.prototype, 'resolve').mockImplementationOnce(function (send, ...rest) {
      return resolve.call(this, (statements) => send(statements).finally(() => setBoth(2)), ...rest);
    });
    onTestFinished(() => spy.mockRestore());
    expect([await readBoth(), await readBoth()]).toEqual([
      [1, 1],
      [2, 2],
    ]);
  });

  test('a text that looks like an id is still text', async () => {
    const { store } = await open(await engine.database());
    for (const text of [AUTHOR, CHANNEL]) {
      await store.write((data) => post(data, text, { tags: [['t', text]] }));
      expect([await contents(store, { search: text }), await contents(store, { tags: { t: [text] } })]).toEqual([
        [text],
        [text],
      ]);
    }
  });

  test('a write that throws leaves nothing, and the rest of its batch is unharmed', async () => {
    const { store } = await open(await engine.database());
    const write = (text: string) =>
      store.write((data) => {
        const result = [post(data, text).seq, count(data)];
        data.directory = data.directory.withIdentity({
          type: 'host',
          pubkey: digest(text),
          owner: AUTHOR,
          name: text,
        });
        if (text === 'bad') throw new Error('refused');
        return result;
      });
    const settled = await Promise.allSettled(['first', 'second', 'bad', 'third'].map(write));
    expect(settled.map((it) => it.value ?? it.reason.message)).toEqual([[1, 1], [2, 2], 'refused', [3, 3]]);
    expect([...store.directory.identities.values()].map(({ name }) => name)).toEqual(['first', 'second', 'third']);
    expect(await contents(store, { search: 'bad' })).toEqual([]);
  });

  test('a callback can follow one stored record to the next, and an error caused by a cache miss is ignored', async () => {
    const database = await engine.database();
    const first = await open(database);
    await first.store.write((data) => upTo(3).map((n) => data.lastAnswers.put({ id: `k${n}`, agent: `k${n + 1}` })));
    await first.close();

    const { store } = await open(database);
    const follow = ({ lastAnswers }: UnitOfWork) =>
      upTo(3).reduce((key) => (lastAnswers.get(key) as { agent: string }).agent, 'k1');
    expect([await store.write(follow), await store.read(follow)]).toEqual(['k4', 'k4']);
  });

  test('a batch that cannot commit fails entirely, and none of it stays in the cache', async () => {
    const database = await engine.database();
    const { store, commits } = await open(database);
    const query = direct(engine, database);
    await store.write(count);
    await query('alter table budget rename to elsewhere');
    await expect(store.write((data) => [post(data, 'lost'), count(data)])).rejects.toThrow(/budget/);
    await query('alter table elsewhere rename to budget');

    expect(await store.write((data) => [post(data, 'kept').seq, count(data)])).toEqual([1, 2]);
    expect([await contents(store), commits.length]).toEqual([['kept'], 2]);
  });

  test('two writers on one database make one log, and neither reads stale records', async () => {
    const database = await engine.database();
    const stores = [(await open(database)).store, (await open(database)).store];
    const counted = await Promise.all(
      stores.map(async (store, side) => {
        const seen: number[][] = [];
        for (const n of upTo(25)) seen.push(await store.write((data) => [post(data, `${side}:${n}`).seq, count(data)]));
        return seen;
      }),
    );
    expect(counted.flat().toSorted((a, b) => a[0] - b[0])).toEqual(upTo(50).map((n) => [n, n]));

    await stores[0].write((data) => {
      data.directory = data.directory.withIdentity({ type: 'host', pubkey: AUTHOR, owner: AUTHOR, name: 'new' });
    });
    await stores[1].sync();
    expect(stores[1].directory.nameOf(AUTHOR)).toBe('new');
  });

  test("the relay's own events are signed before they are stored, and the log's id survives a restart", async () => {
    const database = await engine.database();
    const first = await open(database);
    const { event } = await first.store.write((data) => post(data, 'notice', { sig: '' }));
    await first.close();
    const { store } = await open(database);
    expect((await store.log.byIds([event.id]))[0].event.sig).toBe(`signed ${event.id}`);
    expect(store.head).toEqual(first.store.head);
  });

  test('any text comes back as it went in, and can be filtered on', async () => {
    const { store } = await open(await engine.database());
    const odd = ['nul \0 byte', 'half \ud800 pair', `'; drop table event; --`, '\u{1F600}'.repeat(2000)];
    await store.write((data) => odd.map((text) => post(data, text, { tags: [['t', text]] })));
    for (const text of odd) expect(await contents(store, { tags: { t: [text] } })).toEqual([text]);
    expect(await store.write((data) => odd.map((text) => data.events.get(text)))).toEqual(odd.map(() => undefined));
  });

  test('a history of large events ends at its budget of bytes, and a replay continues from there', async () => {
    const { store } = await open(await engine.database());
    await store.write((data) => upTo(70).map((n) => post(data, `m${n}`, { content: ' '.repeat(250_000) })));
    const queries = [{ filter: { tags: {} }, reader: AUTHOR, readerKeys: [AUTHOR], channels: [CHANNEL] }];
    const page = async (after: number) =>
      (await store.log.replay(queries, { after, upTo: 70, limit: 200 })).map(({ seq }) => seq);
    expect([(await contents(store)).length, await page(0), await page(67)]).toEqual([67, upTo(67), [68, 69, 70]]);
  });

  test('erasing a message erases its text, its edits and its search terms, and keeps its id', async () => {
    const database = await engine.database();
    const { store } = await open(database);
    const { event } = await store.write((data) => post(data, 'secret one', { tags: [['t', 'secret']] }));
    await store.write((data) => {
      data.append({
        event: { ...event, id: digest('edit'), kind: Kind.edit, tags: [], content: 'secret two' },
        channel: CHANNEL,
        target: event.id,
      });
      data.index(1, 'secret two');
    });
    expect([await contents(store, { search: 'one' }), await contents(store, { search: 'TWO' })]).toEqual([
      [],
      ['secret one'],
    ]);

    await store.write((data) => [data.events.get(event.id)].map((entry) => entry && data.erase(entry)));
    const query = direct(engine, database);
    expect(JSON.stringify([await query('select * from event'), await query('select * from event_tag')])).not.toContain(
      'secret',
    );
    expect(await query('select rowid from event_search')).toEqual([]);
    expect(await store.read((data) => data.events.get(event.id)?.erased)).toBe(true);
  });

  test("another workspace's database, and a newer version's, are refused", async () => {
    const database = await engine.database();
    await (await open(database)).close();
    expect(await inspectDatabase(database, 30_000)).toMatchObject({ workspace: digest('workspace'), isNewer: false });
    await expect(open(database, digest('other'))).rejects.toThrow(/belongs to another workspace/);
    await direct(engine, database)(`insert into migration values ('9999-future', '2999-01-01T00:00:00.000Z')`);
    await expect(open(database)).rejects.toThrow(/newer Wilco/);
  });

  test('a text that grows to several times its size when normalised is stored', async () => {
    const { store } = await open(await engine.database());
    const text = Array.from({ length: 6300 }, (_, index) => '㉼'.repeat(12) + index).join(' ');
    expect(Buffer.byteLength(text)).toBeLessThan(limits.contentBytes);
    await store.write((data) => data.index(post(data, 'long').seq, text));
    expect(store.head.seq).toBe(1);
  });

  test('a commit is flushed to disk', async () => {
    const database = await engine.database();
    const query = direct(engine, database);
    if (engine === sqlite) {
      expect([await query('pragma journal_mode'), await query('pragma synchronous')]).toEqual([
        [{ journal_mode: 'wal' }],
        [{ synchronous: 2 }],
      ]);
      expect(statSync(database).mode & 0o777).toBe(0o600);
    } else {
      await query(`alter database ${database.split('/').at(-1)} set synchronous_commit = off`);
      expect(await direct(engine, database)('show synchronous_commit')).toEqual([{ synchronous_commit: 'on' }]);
    }
  });
});

describeWith(postgres, 'PostgreSQL with a custom configuration', () => {
  test("a URL's options apply, but override nothing that Wilco relies on", async () => {
    const given = 'search_path=chat synchronous_commit=off default_transaction_isolation=serializable';
    const options = encodeURIComponent(given.replace(/\S+/g, '-c $&'));
    const query = direct(postgresql, `${await postgresql.database()}?application_name=mine&options=${options}`);
    const expected = {
      application_name: 'wilco-writer',
      idle_in_transaction_session_timeout: '30s',
      search_path: 'chat',
      synchronous_commit: 'on',
      transaction_isolation: 'read committed',
    };
    const settings = Object.keys(expected).map((name) => `current_setting('${name}') as ${name}`);
    expect(await query(`select ${settings}`)).toEqual([expected]);
  });

  test('only the statements of an upgrade may take longer than the timeout', async () => {
    const engine = openPostgres(await postgresql.database(), () => undefined, 100);
    onTestFinished(() => engine.close());
    await engine.inLongTransaction((db) => sql`select pg_sleep(0.3)`.execute(db));
    await expect(sql`select pg_sleep(30)`.execute(engine.writer)).rejects.toThrow('PostgreSQL gave no answer');
  });

  test("inspecting a database does not mistake another schema's table for Wilco's", async () => {
    const database = await postgresql.database();
    await direct(postgresql, database)('create schema other create table log_head (id integer)');
    expect(await inspectDatabase(database, 30_000)).toBeNull();
  });

  test("ids are found by their prefix whatever the database's locale", async () => {
    const database = await postgresql.database();
    const [query, name] = [direct(postgresql, database), `${database.split('/').at(-1)}_danish`];
    await query(`create database ${name} locale_provider icu icu_locale 'da' template template0`);
    const [{ store, close }, id] = [await open(`${database}_danish`), 'a'.repeat(64)];
    await store.write((data) => post(data, 'hej', { id }));
    const found = await store.messages.idsLike('a', [CHANNEL]);
    await close();
    await query(`drop database ${name} with (force)`);
    expect(found).toEqual([{ id, channel: CHANNEL }]);
  });

  test('an encoding that lacks some characters is refused at the start', async () => {
    const database = await postgresql.database();
    const [query, name] = [direct(postgresql, database), `${database.split('/').at(-1)}_latin`];
    await query(`create database ${name} encoding 'LATIN1' template template0`);
    const refusal = await open(`${database}_latin`).catch((error) => error.message);
    await query(`drop database ${name} with (force)`);
    expect(refusal).toMatch(/encoding, LATIN1, .*createdb/);
  });
});

test('a database that cannot be opened is named, without its password', async () => {
  await expect(open(scratchDir())).rejects.toThrow(/^Cannot open .*WILCO_DATABASE/);
  const refused = await open(`postgres://ada:hunter2@127.0.0.1:${await freePort()}/wilco`).catch(
    (error) => error.message,
  );
  expect(refused).toMatch(/^Cannot open the PostgreSQL database: .*ECONNREFUSED/);
  expect(refused).not.toContain('hunter2');
});
