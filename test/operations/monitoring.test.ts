import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import pg from 'pg';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import type { Delivery } from '../../src/client/index.ts';
import { Home } from '../../src/home/home.ts';
import { readSettings } from '../../src/home/settings.ts';
import { threadTags } from '../../src/protocol/message-tags.ts';
import { message } from '../../src/protocol/templates.ts';
import { Pools } from '../../src/store/cluster/pools.ts';
import { onBothEngines, postgresql, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { ROOT } from '../support/programs.ts';
import { relayOn } from '../support/relay.ts';
import { scratchDir, testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { Wire } from '../support/wire.ts';
import { untilDelivery } from '../support/workspace.ts';

const metricsToken = 'a-token-for-prometheus';
const scrape = (url: string, token = metricsToken) =>
  fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });

const samplesIn = (text: string): Record<string, number> =>
  Object.fromEntries([...text.matchAll(/^(wilco_\S+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]));

onBothEngines('metrics', (engine) => {
  test('count deliveries, answers, commits and sockets, and name nobody', async () => {
    const relay = await relayOn(engine, { metricsToken, timers: { lease: 600_000 } });
    const { wilco } = relay.ada;
    const host = await createManualHost(relay);
    await host.place('scout');
    await host.beat();
    const absent = await relay.outsideAgent('absent');
    await relay.person('bodil');
    await Wire.as(relay.url, relay.ada);
    const began = Date.now();
    await wilco.send('general', '@scout first secret');
    await host.answer(await host.take(), 'second secret');
    await wilco.send('general', '@scout @absent @bodil third secret');
    await host.take();

    const response = await scrape(relay.url);
    const text = await response.text();
    const seconds = (Date.now() - began) / 1000;
    const samples = samplesIn(text);
    expect(response.headers.get('content-type')).toMatch(/^text\/plain; version=0.0.4/);
    expect(
      Object.entries(samples).filter(([name, count]) => name.startsWith('wilco_deliveries_open') && count),
    ).toEqual([
      ['wilco_deliveries_open{state="working",reason=""}', 1],
      ['wilco_deliveries_open{state="held",reason="offline"}', 1],
    ]);
    expect(samples).toMatchObject({
      wilco_time_to_answer_seconds_count: 1,
      wilco_deliveries_escalated: 0,
      wilco_hosts_online: 1,
      wilco_connections: 1,
      wilco_disk_short: 0,
    });
    for (const name of ['wilco_oldest_open_delivery_age_seconds', 'wilco_time_to_answer_seconds_sum'])
      expect(samples[name], name).toSatisfy((value) => value > 0 && value <= seconds + 0.01);
    expect(samples.wilco_commit_seconds_count).toBeGreaterThan(5);
    expect(text).not.toMatch(new RegExp(`secret|scout|absent|bodil|general|laptop|${absent.pubkey}|${relay.pubkey}`));

    const page = readFileSync(join(ROOT, 'docs/operations.md'), 'utf8');
    const names = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, name]) => name).sort();
    expect(names(page, /^\| `(wilco_\w+)`/gm)).toEqual(names(text, /^# TYPE (wilco_\w+)/gm));
  });
});

test('an answer is counted once, by whichever route it comes', async () => {
  const relay = await relayOn(sqlite, { metricsToken, timers: { lease: 600_000 } });
  const { wilco } = relay.ada;
  const host = await createManualHost(relay);
  const [scout, fizz] = [await host.place('scout'), await relay.outsideAgent('fizz')];
  await host.beat();
  const routes: Record<string, [to: string, answer: (ask: Delivery) => Promise<unknown>]> = {
    'a final message': ['scout', async () => host.answer(await host.take(), 'done')],
    "a hosted agent's reply": ['scout', (ask) => scout.answer(ask, 'done')],
    'a retry of a refused answer': [
      'scout',
      async ({ id }) => {
        await host.finish(await host.take(), { type: 'refused', detail: 'not now', text: 'done' });
        await wilco.call('retry', { id });
        await host.answer(await host.take(), 'done');
      },
    ],
    "an outside agent's reply": ['fizz', (ask) => fizz.wilco.answer(ask, 'done')],
    'a reply on a socket': [
      'fizz',
      async ({ thread }) => {
        const tags = [['h', relay.general], ...threadTags({ root: thread, parent: thread })];
        await (await Wire.as(relay.url, fizz)).publish(message('done', tags));
      },
    ],
  };
  for (const [index, [route, [to, answer]]] of Object.entries(routes).entries()) {
    const { id, deliveries } = await wilco.send('general', `@${to} ${route}`);
    await answer(deliveries[0]);
    await untilDelivery(wilco, id, { state: 'answered' });
    expect(samplesIn(await (await scrape(relay.url)).text()).wilco_time_to_answer_seconds_count, route).toBe(index + 1);
  }
});

test('metrics are off without a token, and refuse any other token', async () => {
  const relay = await relayOn(sqlite);
  expect((await scrape(relay.url)).status).toBe(404);
  relay.options.metricsToken = metricsToken;
  await relay.restart();
  const { token: memberToken } = await relay.ada.wilco.call('token', {});
  const replies = [fetch(`${relay.url}/metrics`), scrape(relay.url, memberToken), scrape(relay.url)];
  expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([401, 401, 200]);
});

test('a token that could be guessed is refused, and not shown in the error', () => {
  const read = () => readSettings(new Home(scratchDir()), { WILCO_METRICS_TOKEN: 'hunter2' });
  expect(read).toThrow(/^WILCO_METRICS_TOKEN: it must be 16 or more (?!.*hunter2)/);
});

test('a load balancer may call a node by any name, but only for health checks', async () => {
  const { url } = await relayOn(sqlite);
  const statusOf = async (path: string) =>
    (await once(get(url + path, { headers: { host: 'backend' } }), 'response'))[0].resume().statusCode;
  expect(await Promise.all(['/health', '/ready', '/info'].map(statusOf))).toEqual([200, 200, 403]);
});

describeWith(postgres, 'readiness', () => {
  test('fails while the database takes no writes, even though the relay is running', async () => {
    const { url, database, errors } = await relayOn(postgresql);
    const readiness = async () => (await fetch(`${url}/ready`)).json();
    const admin = new pg.Client(database);
    await admin.connect();
    testScope.atEnd(() => admin.end());

    await admin.query('alter table log_head add constraint frozen check (false) not valid');
    expect(await readiness()).toEqual({ ok: false, reason: 'database' });
    expect([(await fetch(`${url}/ready`)).status, (await fetch(`${url}/health`)).status]).toEqual([503, 200]);
    await admin.query('alter table log_head drop constraint frozen');
    await until('it is ready again', readiness, ({ ok }) => ok);
    // Whatever else the relay wrote meanwhile has failed too.
    errors.length = 0;
  });
});

describeWith(postgres, 'the log', () => {
  test("says why a connection was lost, and contains neither the connection's state nor its secret key", async () => {
    const database = await postgresql.database();
    const lines: string[] = [];
    const log = pino({}, { write: (line) => lines.push(line) });
    const pools = new Pools(database, (err) => log.error({ err }));
    const [idle, other] = [pools.open('reader', 1), pools.open('reader', 1)];
    testScope.atEnd(() => Promise.all([idle.end(), other.end()]));
    const { rows } = await idle.query('select pg_backend_pid() as pid');
    await other.query('select pg_terminate_backend($1)', [rows[0].pid]);
    await until('the error is logged', () => lines.length);
    expect(lines[0]).toContain('administrator command');
    expect(lines.join()).not.toMatch(/secretKey|connectionParameters/);
  });
});
