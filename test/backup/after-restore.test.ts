import { join } from 'node:path';
import { expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { run, save } from '../../src/client/workflows.ts';
import { Home } from '../../src/home/home.ts';
import { commandTemplate } from '../../src/protocol/control.ts';
import { explain } from '../../src/protocol/explain.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { utcClock } from '../../src/relay/features/deliveries/notices.ts';
import { RecordReader } from '../../src/store/damage/record-reader.ts';
import { upsertStatements } from '../../src/store/record-sql.ts';
import { recordTables } from '../../src/store/records.ts';
import { openEngine } from '../../src/store/store.ts';
import { type Engine, onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { scratchDir, testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { threadOf, untilDelivery } from '../support/workspace.ts';
import { makeRelayHome, workflow } from './sample-workspace.ts';

async function start(engine: Engine) {
  const relay = await relayOn(engine, { timers: { lease: 600_000 } });
  const host = await createManualHost(relay);
  const home = makeRelayHome(new Home(scratchDir()), relay);
  const file = join(home.dir, 'backup.wilco');
  return {
    relay,
    host,
    wilco: relay.ada.wilco,
    scout: await host.place('scout', { parallel: 4 }),
    backUp: () => backUp(home, file, relay),
    /** Restarts the relay at the same address, from the backup. */
    restoreBackup: (database: string, whileStopped?: () => Promise<unknown>) =>
      relay.restart(async () => {
        await whileStopped?.();
        await restore(new Home(scratchDir()), file, { database });
        relay.options.database = database;
      }),
  };
}

onBothEngines('after a restore', (engine) => {
  test('open work is held and explained until `retry`, and a late answer still counts once', async () => {
    const database = await engine.database();
    const { relay, host, wilco, backUp, restoreBackup } = await start(engine);
    const bo = await relay.person('bo');
    const running = await wilco.send('general', '@scout deploy');
    const turn = await host.take();
    const queued = await wilco.send('general', '@scout migrate');
    const question = await wilco.send('general', '@bo lunch?');
    await backUp();
    const [lost] = (await host.beat([turn])).turns;
    await restoreBackup(database);

    const held = await untilDelivery(wilco, queued.id, { state: 'held', reason: 'restored' });
    expect(explain(held, utcClock(0)).fix).toMatch(/wilco retry .* if it was not, or `wilco cancel/);
    const notices = async () => (await threadOf(wilco, queued.id)).filter(({ text }) => text.includes('from a backup'));
    expect(await notices()).toHaveLength(1);
    expect((await bo.wilco.call('inbox', {})).deliveries).toMatchObject([{ message: question.id, state: 'queued' }]);

    // The host has been running both all along.
    const reply = await host.beat([turn, lost]);
    expect([reply.turns, reply.stop.length]).toEqual([[], 2]);
    await host.answer(turn, 'Deployed.');
    await untilDelivery(wilco, running.id, { state: 'answered' });

    await wilco.call('retry', { id: queued.id });
    await relay.restart();
    await host.answer(await host.take(), 'Migrated.');
    await expect(host.answer(lost, 'Migrated, the first time.')).rejects.toThrow(/already answered/);
    expect(await notices()).toHaveLength(1);
  });

  test('links, tokens, commands and runs are invalidated, and subscribers are told to fetch again', async () => {
    const database = await engine.database();
    const { relay, host, wilco, scout, backUp, restoreBackup } = await start(engine);
    const { directoryVersion } = await host.beat();
    const { code } = parseLink((await wilco.call('links.invite', {})).url);
    const { token } = await wilco.call('token', {});
    const command = await wilco.publish(commandTemplate(scout.pubkey, 'restart'));
    const steps = [
      { action: 'delay', duration: '1h' },
      { action: 'send_message', text: 'later' },
    ];
    const flow = await save(wilco, 'general', workflow('Later', { on: 'webhook' }, ...steps));
    await run(wilco, flow);
    await backUp();

    const [restoredFlags, texts] = [[], []];
    const subscription = wilco.subscribe({
      filters: [{ kinds: [Kind.message] }],
      onEvent: ({ content }) => texts.push(content),
      onLive: ({ restored }) => restoredFlags.push(restored),
      onError: () => undefined,
    });
    testScope.atEnd(() => subscription.close());
    await until('the subscription is live', () => restoredFlags.length);
    for (const text of ['lost', 'lost too']) await wilco.send('general', text);
    await until('the subscriber has messages newer than the backup', () => texts.includes('lost too'));
    await restoreBackup(database);

    await until('the subscriber has noticed the restore', () => restoredFlags.includes(true));
    await wilco.send('general', 'under a number used before');
    await until('the subscriber gets the new message', () => texts.includes('under a number used before'));
    await expect(relay.actor('eve').wilco.call('links.claim', { code })).rejects.toThrow(/withdrawn/);
    const request = { method: 'POST', body: '{}', headers: { authorization: `Bearer ${token}` } };
    expect((await fetch(`${relay.url}/api/v1/me`, request)).status).toBe(401);
    expect(await wilco.call('commands.get', command)).toMatchObject({
      state: 'failed',
      error: expect.stringContaining('restored'),
    });
    expect(await wilco.call('workflows.runs', { workflow: flow.id })).toMatchObject([{ state: 'cancelled' }]);
    expect(await wilco.call('hosts.list', {})).toMatchObject([{ online: false }]);
    expect(await host.beat([], { directoryVersion })).toMatchObject({ commands: [], agents: [{ name: 'scout' }] });
  });

  test("an old backup's work has not expired, and its missed schedule does not run", async () => {
    const database = await engine.database();
    const { relay, wilco, backUp, restoreBackup } = await start(engine);
    const step = { action: 'send_message', text: 'Happy new year' };
    const flow = await save(wilco, 'general', workflow('Yearly', { on: 'schedule', cron: '0 0 1 1 *' }, step));
    const ask = await wilco.send('general', '@scout whenever');
    await restoreBackup(database, async () => {
      await moveDeadlinesToPast(relay.database);
      await backUp();
    });

    const { next } = await untilDelivery(wilco, ask.id, { state: 'held', reason: 'restored' });
    expect(next?.what).toBe('escalate');
    expect((await wilco.call('workflows.get', { workflow: flow.id })).nextAt).toBeGreaterThan(wilco.now());
    expect(await wilco.call('workflows.runs', { workflow: flow.id })).toEqual([]);
  });
});

/** Puts every delivery's expiry and every schedule's next time in the past. */
async function moveDeadlinesToPast(database: string) {
  const engine = await openEngine({ database, onError: console.error });
  const { deliveries, workflows } = recordTables;
  const change = async (table, changes) => {
    const rows = new RecordReader().records<object>(
      table,
      await engine.reader.selectFrom(table.name).selectAll().execute(),
    );
    const changed = rows.map((row) => ({ ...row, ...changes }));
    await engine.withWriter((trip) => trip(upsertStatements(engine.bulk, table, changed)));
  };
  await change(deliveries, { expiresAt: 1, next: { what: 'expire', at: 1 } });
  await change(workflows, { dueAt: 1 });
  await engine.close();
}
