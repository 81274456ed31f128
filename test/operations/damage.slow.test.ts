// One stored row is damaged while the relay is stopped. Everything else must go on.
import { expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { save } from '../../src/client/workflows.ts';
import { Home } from '../../src/home/home.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { makeRelayHome, populateWorkspace, workflow } from '../backup/sample-workspace.ts';
import { Tab } from '../live/support.ts';
import { reportSteps } from '../steps/support.ts';
import { changeRows, runSql } from '../support/database.ts';
import { type Engine, onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { scratchDir } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { threadOf, untilDelivery } from '../support/workspace.ts';

const problemsOf = ({ ada }: TestRelay) => ada.wilco.call('relay.problems', {});

/** Waits for a report on each of these tables, and takes their lines out of the log. */
async function untilReported(relay: TestRelay, ...tables: string[]) {
  const logged = () => relay.errors.map((line) => JSON.parse(line).table).sort();
  await until('the damage is logged', logged, (seen) => seen.length >= tables.length);
  expect(logged()).toEqual(tables.toSorted());
  relay.errors.length = 0;
  return (await problemsOf(relay)).damaged;
}

async function askTwice(engine: Engine) {
  const relay = await relayOn(engine, { timers: { lease: 600_000 }, metricsToken: 'a-token-for-prometheus' });
  const host = await createManualHost(relay);
  await host.place('scout', { parallel: 2 });
  await host.beat();
  const { wilco } = relay.ada;
  const [bad, good] = [await wilco.send('general', '@scout first'), await wilco.send('general', '@scout second')];
  return { relay, host, wilco, bad, good };
}

const damages = {
  'lacks a field': [(row) => ({ ...row, chain: undefined }), 'its field chain is missing or invalid'],
  'is not JSON': [() => '{"id": "', 'it is not a JSON object'],
} as const;

onBothEngines('a damaged row', (engine) => {
  test.each(Object.keys(damages))('a delivery that %s fails visibly, and its agent works on', async (name) => {
    const { relay, host, wilco, bad, good } = await askTwice(engine);
    const [[change, problem], [{ id }]] = [damages[name], bad.deliveries];
    await relay.restart(() => changeRows(relay.database, 'delivery', `id = '${id}'`, change));

    const { turns } = await host.beat();
    expect(turns.map(({ request }) => request.text)).toEqual(['@scout second']);
    await host.answer(turns[0], 'done');
    await untilDelivery(wilco, good.id, { state: 'answered' });
    await untilDelivery(wilco, bad.id, { id, state: 'failed', reason: 'damaged', from: 'ada', to: 'scout' });
    expect((await threadOf(wilco, bad.id)).at(-1).text).toMatch(/has failed: .* is damaged. Send the message again.$/);
    await expect(wilco.call('retry', { id })).rejects.toThrow();
    expect((await wilco.call('tasks.get', { id: bad.id })).state).toBe('failed');

    expect(await untilReported(relay, 'delivery')).toMatchObject([{ key: id, problem, outcome: 'failed' }]);
    const metrics = await fetch(`${relay.url}/metrics`, {
      headers: { authorization: 'Bearer a-token-for-prometheus' },
    });
    expect(await metrics.text()).toContain('\nwilco_damaged_records 1\n');
    expect(await (await fetch(`${relay.url}/ready`)).json()).toEqual({ ok: true });
    expect((await (await relay.person('bo')).wilco.call('relay.problems', {})).damaged).toEqual([]);
  });

  test('an ask whose message is damaged fails, and costs its host neither the heartbeat nor another turn', async () => {
    const { relay, host, wilco, bad } = await askTwice(engine);
    await changeRows(relay.database, 'event', `id = '${bad.id}'`, () => 'not JSON');
    expect((await host.beat()).turns.map(({ request }) => request.text)).toEqual(['@scout second']);
    expect((await wilco.call('sent', {})).deliveries).toMatchObject([{ state: 'working' }, { reason: 'damaged' }]);
    const { messages } = await wilco.call('messages.list', { channel: 'general' });
    expect(messages.map(({ text }) => text)).toEqual(['@scout second', expect.stringContaining('is damaged')]);
    expect(await untilReported(relay, 'event')).toMatchObject([{ key: bad.id, outcome: 'hidden' }]);
  });

  test('a row that the writer still has in memory is restored', async () => {
    const { relay, host, wilco, bad } = await askTwice(engine);
    await changeRows(relay.database, 'delivery', `message = '${bad.id}'`, () => 'null');
    await wilco.call('sent', {});
    expect(await untilReported(relay, 'delivery')).toMatchObject([{ outcome: 'restored' }]);
    expect((await host.beat()).turns).toHaveLength(2);
  });

  test('a step and an audit entry are shown as damaged, and a damaged turn is left out', async () => {
    const { relay, host, wilco, bad, good } = await askTwice(engine);
    for (const turn of (await host.beat()).turns) await reportSteps(host, turn, [{ title: 'one' }, { title: 'two' }]);
    await changeRows(relay.database, 'step', `message = '${good.id}' and place = 0`, () => '{');
    await changeRows(relay.database, 'step_turn', `message = '${bad.id}'`, (row) => ({ ...row, progress: null }));
    await changeRows(relay.database, 'audit_entry', 'seq = 1', ({ type }) => ({ type }));

    const turnsOf = async ({ deliveries }) => (await wilco.call('steps.get', { delivery: deliveries[0].id })).turns;
    expect(await turnsOf(bad)).toEqual([]);
    expect(await turnsOf(good)).toMatchObject([
      { steps: [{ index: 0, title: expect.stringContaining('damaged') }, { title: 'two' }] },
    ]);
    expect((await wilco.call('audit.list', {})).entries.slice(-2)).toMatchObject([
      { seq: 2, type: 'host_paired' },
      { seq: 1, type: 'damaged' },
    ]);
    await untilReported(relay, 'step', 'step_turn', 'audit_entry');
  });

  test('a damaged channel lets nobody in, loses nothing, and returns once it is corrected', async () => {
    const { relay, host, wilco, bad } = await askTwice(engine);
    const file = await wilco.upload(new File(['notes'], 'notes.txt'));
    await wilco.send('general', 'a file', { files: [file] });
    const where = `id = '${relay.general}'`;
    const [{ body }] = await runSql(relay.database, `select body from channel where ${where}`);
    await relay.restart(() => changeRows(relay.database, 'channel', where, (row) => ({ ...row, private: undefined })));

    expect(await untilReported(relay, 'channel')).toMatchObject([{ key: relay.general, outcome: 'hidden' }]);
    await expect(wilco.call('messages.list', { channel: relay.general })).rejects.toThrow();
    const publish = (kind: number, ...tags: string[][]) =>
      wilco.publish({ kind, tags: [['h', relay.general], ...tags], content: '' });
    await expect(publish(Kind.joinChannel)).rejects.toThrow('channel is private');
    await expect(publish(Kind.createChannel, ['name', 'mine'])).rejects.toThrow('channel already exists');
    expect((await host.beat()).turns).toEqual([]);

    await relay.restart(() => changeRows(relay.database, 'channel', where, () => body));
    expect(await (await wilco.download(file)).text()).toBe('notes');
    await host.answer((await host.beat()).turns[0], 'done');
    await untilDelivery(wilco, bad.id, { state: 'answered' });
  });

  test('the loops take due rows of every kind out of use, keep a copy, and delete no attached file', async () => {
    const relay = await relayOn(engine, { timers: { retryPause: 1, lease: 600_000 } });
    await populateWorkspace(relay);
    const due = {
      notification: 'due_at',
      reminder: 'due_at',
      workflow: 'due_at',
      run: 'due_at',
      command: 'kept_until',
    };
    const tables = Object.entries({ ...due, link: 'due_at', lease: null });
    const first = (table: string) => `id = (select min(id) from ${table})`;
    const chunks = () => runSql(relay.database, 'select file, place from file_chunk order by 1, 2');
    const before = await chunks();
    await runSql(relay.database, 'delete from damaged_record');
    await relay.restart(async () => {
      for (const [table, column] of tables) {
        await changeRows(relay.database, table, first(table), ({ id }) => ({ id }));
        if (column) await runSql(relay.database, `update ${table} set ${column} = 1 where ${first(table)}`);
      }
      const attached = 'message in (select id from event)';
      await changeRows(relay.database, 'message_file', attached, () => '');
      await runSql(
        relay.database,
        `delete from upload where file in (select file from message_file where ${attached})`,
      );
      await runSql(relay.database, 'update file set check_at = 1');
    });

    const damaged = await untilReported(relay, ...tables.map(([table]) => table), 'message_file');
    expect(damaged.filter(({ outcome }) => outcome !== 'removed')).toMatchObject([{ table: 'message_file' }]);
    const copies = await runSql(relay.database, 'select body from damaged_record');
    expect(copies.map(({ body }) => JSON.parse(body).body)).toContain(
      JSON.stringify({ id: damaged.find(({ table }) => table === 'run').key }),
    );
    expect(await chunks()).toEqual(before);
  });
});

test('a backup that has a damaged edit, profile, workflow, audit entry and member is restored', async () => {
  const relay = await relayOn(sqlite);
  const { wilco } = relay.ada;
  await wilco.edit((await wilco.send('general', 'a walrus')).id, 'a narwhal');
  await wilco.publish({ kind: Kind.profile, tags: [], content: '{"about":"whales"}' });
  await save(wilco, 'general', workflow('Hook', { on: 'webhook' }, { action: 'send_message', text: 'hi' }));
  const home = makeRelayHome(new Home(scratchDir()), relay);
  const file = home.path('backup.wilco');
  await relay.restart(async () => {
    await changeRows(relay.database, 'event', `kind in (${Kind.edit}, ${Kind.profile})`, () => 'not JSON');
    await changeRows(relay.database, 'workflow', 'true', () => 'not JSON');
    await changeRows(relay.database, 'audit_entry', 'true', () => 'not JSON');
    await runSql(relay.database, "insert into identity values ('abc', 'not JSON')");
    await backUp(home, file, relay);
    await runSql(relay.database, "delete from identity where id = 'abc'");
    await runSql(relay.database, 'delete from workflow');
  });

  const database = await sqlite.database();
  expect(await restore(new Home(scratchDir()), file, { database })).toMatchObject({ messages: 1 });
  expect(await runSql(database, 'select body from workflow')).toEqual([{ body: 'not JSON' }]);
});

test('an open tab stops showing what a removed row held', async () => {
  const relay = await relayOn(sqlite);
  const { wilco } = relay.ada;
  await wilco.call('unread.mark', { channel: 'general', upTo: 1 });
  await relay.restart();
  const tab = await Tab.open(wilco);
  expect(tab.unreadIn(relay.general).readUpTo).toBe(1);

  await changeRows(relay.database, 'read_position', 'true', () => '{');
  await wilco.call('unread.list', {});
  expect(await untilReported(relay, 'read_position')).toMatchObject([{ outcome: 'removed' }]);
  await until('the tab has lost the position', () => tab.unreadIn(relay.general).readUpTo === null);
});

test('a damaged member keeps the relay from starting, with the row to correct', async () => {
  const relay = await relayOn(sqlite);
  const [{ id, body }] = await runSql(relay.database, 'select * from identity');
  await relay.restart(async () => {
    await changeRows(relay.database, 'identity', 'true', (row) => ({ ...row, removed: undefined }));
    await expect(relayOn(sqlite, relay.options)).rejects.toThrow(
      `The row ${id} of the database's table identity is damaged: its field removed is missing or invalid.`,
    );
    await runSql(relay.database, `update identity set body = '${body}'`);
  });
});
