// A clock that is set, and a machine that sleeps. On PostgreSQL only the database's clock moves.
import { expect, test, vi } from 'vitest';
import { Transport } from '../../src/client/transport.ts';
import { save } from '../../src/client/workflows.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { DAY, HOUR, isWithin, MINUTE, SECOND } from '../../src/protocol/time.ts';
import { Schnorr } from '../../src/relay/auth/schnorr.ts';
import { DatabaseClock } from '../../src/store/clock/database-clock.ts';
import { workflow } from '../backup/sample-workspace.ts';
import { runSql } from '../support/database.ts';
import { type Engine, onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { installSettableClock } from '../support/postgres-clock.ts';
import { relayOn } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { threadOf, untilDelivery } from '../support/workspace.ts';

const machine = vi.hoisted(() => ({ sleptMs: 0, skewMs: 0 }));
vi.mock('node:os', async (original) => {
  const os = await original<typeof import('node:os')>();
  return { ...os, uptime: () => os.uptime() + machine.sleptMs / 1000 };
});
const trueNow = Date.now;
Date.now = () => trueNow() + machine.skewMs;

async function start(engine: Engine, timers = {}) {
  const database = await engine.database();
  const setSkew =
    engine === sqlite ? (skewMs) => Object.assign(machine, { skewMs }) : await installSettableClock(database);
  testScope.atEnd(() => Object.assign(machine, { skewMs: 0 }));
  const relay = await relayOn(engine, { database, timers });
  const host = await createManualHost(relay);
  await host.place('scout');
  await host.beat();
  const { wilco } = relay.ada;
  const jumps = async () => (await runSql(database, 'select clock_jumps from log_head'))[0].clock_jumps;
  return {
    relay,
    host,
    wilco,
    setSkew,
    untilNoticed: () => until('the relay has noticed the jump', jumps),
    jumps,
    deliveryOf: async ({ id }) => (await wilco.call('deliveries', { id })).deliveries[0],
  };
}

/**
 * Call this before the relay starts. Setting PostgreSQL's clock takes a while, and a reading in which only the uptime
 * had moved would make the sleep look like a clock that was set. So the uptime moves with the time that is read.
 */
function sleepThroughSkew(ms: number) {
  const [{ beginReading }, { sleptMs }] = [DatabaseClock.prototype, machine];
  const spy = vi.spyOn(DatabaseClock.prototype, 'beginReading').mockImplementation(function (this: DatabaseClock) {
    const finishReading = beginReading.call(this);
    return (row) => {
      const hasSlept = (row.now ?? Date.now()) - trueNow() > ms / 2;
      machine.sleptMs = sleptMs + (hasSlept ? ms : 0);
      return finishReading(row);
    };
  });
  testScope.atEnd(() => spy.mockRestore());
}

const near = (ms: number) => expect.toSatisfy((value) => Math.abs(value - ms) < 2 * SECOND);

onBothEngines('the clock', (engine) => {
  test.each([
    ['back', -HOUR, false],
    ['forward', HOUR, false],
    ['back while the relay is stopped', -HOUR, true],
    ['forward while the relay is stopped', HOUR, true],
  ])('is set %s: a dead host is noticed, its work escalates, and nothing expires', async (_, ms, restarts) => {
    const timers = { lease: SECOND, escalate: 300, expire: 30 * MINUTE };
    const { relay, host, wilco, setSkew, untilNoticed } = await start(engine, timers);
    const { id } = await wilco.send('general', '@scout work');
    await host.take();
    await (restarts ? relay.restart(async () => setSkew(ms)) : setSkew(ms));
    await untilNoticed();

    const held = await untilDelivery(wilco, id, { state: 'held', reason: 'offline' });
    await until(
      'it escalates',
      () => threadOf(wilco, id),
      (all) => all.some(({ text }) => text.includes('stuck for')),
    );
    // What people are shown is the time on the clock.
    expect(isWithin(MINUTE, held.since, trueNow() + ms)).toBe(true);
    await host.answer(await host.take(), 'done');
    await untilDelivery(wilco, id, { state: 'answered' });
  });

  test.each([-HOUR, HOUR])('is set by %d ms: deadlines stay as far off, and no link gains time', async (ms) => {
    const { relay, host, wilco, setSkew, untilNoticed, jumps, deliveryOf } = await start(engine, {
      lease: 10 * MINUTE,
    });
    const limited = await wilco.send('general', '@scout soon', { within: 100 * SECOND });
    const turn = await host.take();
    await wilco.call('links.invite', {});
    await wilco.call('leases.claim', { repo: 'api', paths: ['src/**'] });
    await save(
      wilco,
      'general',
      workflow('Often', { on: 'schedule', interval: '10m' }, { action: 'send_message', text: 'hi' }),
    );
    const times = async () => [
      (await deliveryOf(limited)).next.at,
      (await deliveryOf(limited)).createdAt,
      (await wilco.call('leases.list', {}))[0].expiresAt,
      (await runSql(relay.database, 'select due_at from workflow'))[0].due_at,
    ];
    const linkExpiry = async () =>
      JSON.parse((await runSql(relay.database, "select body from link where state = 'open'"))[0].body).expiresAt;
    const [before, expiryBefore] = [await times(), await linkExpiry()];
    await setSkew(ms);
    await untilNoticed();

    expect(await times()).toEqual(before.map((at) => near(at + ms)));
    expect(await linkExpiry()).toEqual(near(expiryBefore + Math.min(ms, 0)));
    expect(await host.beat([turn])).toMatchObject({ stop: [] });
    await host.answer(turn, 'done');
    expect((await threadOf(wilco, limited.id)).map(({ text }) => text)).toEqual(['@scout soon', 'done']);
    expect(await jumps()).toBe(1);
  });

  test('is set back: a task that finishes then is unseen, and the others stay as they were', async () => {
    const { host, wilco, setSkew, untilNoticed } = await start(engine, { lease: 10 * MINUTE });
    async function finish(text: string, replyTo?: string) {
      const { id } = await wilco.send('general', `@scout ${text}`, { replyTo });
      await host.answer(await host.take(), 'done');
      return id;
    }
    const unseen = async () => (await wilco.call('tasks.overview', {})).tasks;
    const unseenTitles = async () => (await unseen()).map(({ title }) => title).sort();
    await finish('older');
    await finish('marked with the older');
    await wilco.call('tasks.markSeen', { tasks: (await unseen()).slice(0, 1), withOlder: true });
    const continued = await finish('continued');
    await wilco.call('tasks.markSeen', { tasks: await unseen() });
    await finish('skipped');
    await setSkew(-HOUR / 2);
    await untilNoticed();
    await finish('new');
    await finish('go on', continued);

    expect(await unseenTitles()).toEqual(['continued', 'new', 'skipped']);
    await wilco.call('tasks.markSeen', { tasks: await unseen() });
    expect(await unseenTitles()).toEqual([]);
  });

  test("runs on during a sleep: only a sender's own limit passes, and shown times stay", async () => {
    sleepThroughSkew(4 * DAY);
    const { host, wilco, setSkew, untilNoticed, deliveryOf } = await start(engine, { lease: 10 * MINUTE });
    const asking = await wilco.send('general', '@scout deploy');
    const turn = await host.take();
    const approvals = [{ id: 'a'.repeat(64), command: 'make deploy' }];
    const report = { turns: [{ delivery: turn.delivery, attempt: 1, quietMs: 0, tool: null, approvals }] };
    await host.beat([], report);
    const behind = await wilco.send('general', '@scout later');
    const limited = await wilco.send('general', '@scout soon', { within: HOUR });
    const before = await Promise.all([asking, behind].map(deliveryOf));
    await setSkew(4 * DAY);
    await untilNoticed();

    await untilDelivery(wilco, limited.id, { state: 'expired' });
    expect(await host.beat([], report)).toMatchObject({ stop: [], denied: [] });
    expect(await Promise.all([asking, behind].map(deliveryOf))).toMatchObject(
      before.map(({ state, reason, since, next }) => ({ state, reason, since, next: { at: near(next.at + 4 * DAY) } })),
    );
  });

  test('is set while a message is on its way to the writer: the client signs it again', async () => {
    const { wilco, setSkew } = await start(engine);
    const { verify } = Schnorr.prototype;
    const spy = vi.spyOn(Schnorr.prototype, 'verify').mockImplementation(async function (event) {
      if (event.content === 'hello') await setSkew(-HOUR);
      return verify.call(this, event);
    });
    testScope.atEnd(() => spy.mockRestore());
    const { id } = await wilco.send('general', 'hello');
    expect(await threadOf(wilco, id)).toHaveLength(1);
  });

  test.each([-HOUR, -5 * MINUTE])(
    'is set by %d ms: a profile, a workflow and a memory entry are replaced',
    async (ms) => {
      const { relay, wilco, setSkew, untilNoticed } = await start(engine);
      const memory = wilco.memory('scout');
      async function saveAll(text: string) {
        await wilco.publish({ kind: Kind.profile, tags: [], content: JSON.stringify({ about: text }) });
        await memory.set('notes', text);
        return save(wilco, 'general', workflow('Hook', { on: 'webhook' }, { action: 'send_message', text }));
      }
      await saveAll('before');
      await setSkew(ms);
      await untilNoticed();

      expect(await saveAll('after')).toMatchObject({ replaced: true, source: expect.stringContaining('after') });
      expect(await memory.list()).toMatchObject([{ value: 'after' }]);
      const filters = [{ kinds: [Kind.profile], authors: [wilco.pubkey] }];
      expect(await new Transport({ url: relay.url, key: relay.ada.key }).post('/query', () => filters)).toMatchObject([
        { content: '{"about":"after"}' },
      ]);
    },
  );

  test('is set back: a token does not last any longer', async () => {
    const { relay, wilco, setSkew, untilNoticed } = await start(engine);
    const { token } = await relay.actor('ada', relay.ada.key).wilco.call('token', {});
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const status = async () => (await fetch(`${relay.url}/api/v1/me`, { method: 'POST', headers, body: '{}' })).status;
    expect(await status()).toBe(200);
    await setSkew(-HOUR);
    await untilNoticed();
    expect([await status(), (await wilco.call('me', {})).me.name]).toEqual([401, 'ada']);
  });
});
