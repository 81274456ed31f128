// Writers on two nodes: which writes a batch includes, and how each node's cache stays current.
import { expect, test } from 'vitest';
import { MAX_SHARED_COMMITS } from '../../src/store/cluster/changes.ts';
import { Store } from '../../src/store/store.ts';
import { postgresql } from '../support/engines.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { connectToDatabase } from './support.ts';

const ADMIN_SHUTDOWN = '57P01';

const lease = (id, live = true) => ({ id, host: null, live, beat: 0, beatAt: 0, runtimes: {}, closedTurns: [] });
const put = (store, ...leases) => store.write((data) => leases.map((it) => data.leases.put(it)));

/** A write's callback runs again after a cache miss, so a single pass means that the records were cached. */
async function liveIn(store) {
  let passes = 0;
  const found = await store.write((data) => {
    passes++;
    return data.leases.where('state', 'live');
  });
  return { ids: found.map(({ id }) => id).sort(), wasCached: passes === 1 };
}

/** Two nodes that have seen each other's commits, with `a` and `b` live. */
async function twoNodes() {
  const database = await postgresql.database();
  const options = { database, workspace: 'w', sign: async () => [], onCommit: () => null, onError: () => null };
  const [here, there] = [await Store.open(options), await Store.open(options)];
  testScope.atEnd(() => Promise.all([here.close(), there.close()]));
  await put(there, lease('a'));
  await put(here, lease('b'));
  await put(there, lease('c', false));
  await liveIn(here);
  return { here, there, database };
}

describeWith(postgres, "a node's batch", () => {
  test('includes the writes that arrived while it waited for the lock', async () => {
    const { here, database } = await twoNodes();
    const [holder, observer] = [await connectToDatabase(database), await connectToDatabase(database)];
    const { version } = here.head;
    await holder('begin; select from log_head for update');
    const first = put(here, lease('d'));
    const waiting = `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
    await until('it waits', async () => (await observer(waiting)).length);
    const second = put(here, lease('e'));
    await holder('rollback');
    await Promise.all([first, second]);
    expect(here.head.version).toBe(version + 1);
  });

  test('reports that its session was terminated, not that its rollback failed', async () => {
    const { here, database } = await twoNodes();
    const [holder, observer] = [await connectToDatabase(database), await connectToDatabase(database)];
    await holder('begin; select from log_head for update');
    const failure = put(here, lease('d')).catch((error) => error);
    const end = `select pg_terminate_backend(pid) from pg_stat_activity
      where datname = current_database() and wait_event_type = 'Lock'`;
    await until('it is ended as it waits', async () => (await observer(end)).length);
    expect(await failure).toMatchObject({ code: ADMIN_SHUTDOWN });
    await holder('rollback');
    await put(here, lease('e'));
    expect((await liveIn(here)).ids).toEqual(['a', 'b', 'e']);
  });
});

describeWith(postgres, "a node's cache", () => {
  test("applies another node's new, changed and removed records without loading any", async () => {
    const { here, there } = await twoNodes();
    await put(there, lease('a', false), lease('c'), lease('d'));
    await there.write((data) => data.leases.remove('d'));
    expect(await liveIn(here)).toEqual({ ids: ['b', 'c'], wasCached: true });
  });

  test('is cleared when the changes were lost, as in a crash of PostgreSQL', async () => {
    const { here, there, database } = await twoNodes();
    await put(there, lease('a', false));
    await (await connectToDatabase(database))('truncate cluster_change');
    await put(there, lease('c'));
    expect(await liveIn(here)).toEqual({ ids: ['b', 'c'], wasCached: false });
  });

  test('is cleared when it is too far behind', async () => {
    const { here, there } = await twoNodes();
    await put(there, lease('a', false));
    for (let commits = 0; commits < MAX_SHARED_COMMITS; commits++) await put(there, lease('c'));
    expect(await liveIn(here)).toEqual({ ids: ['b', 'c'], wasCached: false });
  });
});
