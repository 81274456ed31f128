// What a client does at one node is visible at the other nodes.
import { once } from 'node:events';
import { request } from 'node:http';
import { pino } from 'pino';
import { beforeAll, expect, test } from 'vitest';
import { Key } from '../../src/protocol/keys.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { parseLink } from '../../src/protocol/links.ts';
import * as templates from '../../src/protocol/templates.ts';
import { defaultTimers } from '../../src/protocol/time.ts';
import { startRelay } from '../../src/relay/relay.ts';
import { joinHuddle, startHuddle, untilNoHuddle } from '../huddles/support.ts';
import { postgresql } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { relayOn } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { event, makeChannel, nip98, PRIVATE, post, say, sharedRelay, signed, Wire } from '../support/wire.ts';
import { clientAt, connectToDatabase, startNode } from './support.ts';

describeWith(postgres, 'two nodes', () => {
  const relay = sharedRelay(postgresql, { url: 'http://wilco.test' });
  let other: Awaited<ReturnType<typeof startNode>>;
  beforeAll(async () => {
    other = await startNode(relay, {}, relay.scope);
  });
  const wires = (who = relay.ada) => Promise.all([Wire.as(relay.url, relay.ada), Wire.as(other.url, who)]);

  test('a commit is announced, so that other nodes need not wait for their next poll', async () => {
    const sql = await connectToDatabase(relay.database);
    await sql('listen wilco_log');
    await relay.ada.wilco.send('general', 'hello');
    await until('a notice has come', () => sql.notices.length);
  });

  test('a client reads its own write at once, even at a node that missed the notification', async () => {
    const [here, there] = await wires();
    const reader = other.as(relay.ada);
    const sql = await connectToDatabase(relay.database);
    await sql(`select pg_terminate_backend(pid) from pg_stat_activity
      where datname = current_database() and application_name = 'wilco-listen'`);
    for (let round = 0; round < 4; round++) {
      const channel = await makeChannel(here, PRIVATE);
      expect(await reader.channel(channel)).toMatchObject({ id: channel });
      const id = await here.publish(say(channel, 'mine'));
      expect(await there.query({ '#h': [channel], kinds: [9] })).toMatchObject([{ id }]);
    }

    for (const [from, to] of [
      [here, there],
      [there, here],
    ]) {
      const channel = await makeChannel(from);
      const typing = await to.subscribe({ kinds: [Kind.typing], '#h': [channel] });
      await until('the node listens again', async () => {
        await from.publish(event(Kind.typing, [['h', channel]]));
        return typing.events().length;
      });
    }
    expect(relay.errors.splice(0).join()).toMatch(/lost a connection to the database/);
  });

  test("a subscription that resumes from another node's number gets each later event once", async () => {
    const [here, there] = await wires();
    const channel = await makeChannel(here);
    await here.publish(say(channel, 'seen'));
    const { head } = await relay.ada.wilco.call('messages.list', { channel });
    const following = await there.subscribe({ '#h': [channel], kinds: [9], after_seq: head });
    expect(following.end[2].head).toBeGreaterThanOrEqual(head);
    for (const [index, wire] of [here, there, here].entries()) await wire.publish(say(channel, `${index}`));
    await following.next(({ content }) => content === '2');
    expect(following.events().map(({ content }) => content)).toEqual(['0', '1', '2']);
  });

  test('an ephemeral event much larger than a NOTIFY arrives intact, and none arrives after access is lost', async () => {
    const bo = await relay.person('bo');
    const [here, there] = await wires(bo);
    const channel = await makeChannel(here, PRIVATE, ['p', bo.pubkey]);
    const typing = await there.subscribe({ kinds: [Kind.typing], '#h': [channel, relay.general] });
    const long = 'äö€🙂'.repeat(4000);
    await here.publish(event(Kind.typing, [['h', channel]], long));
    await typing.next(() => true);

    await here.publish(
      event(9001, [
        ['h', channel],
        ['p', bo.pubkey],
      ]),
    );
    await here.publish(event(Kind.typing, [['h', channel]], 'secret'));
    await here.publish(event(Kind.typing, [['h', relay.general]], 'last'));
    await typing.next(({ content }) => content === 'last');
    expect(typing.events().map(({ content }) => content)).toEqual([long, 'last']);

    await here.publish(templates.removeFromRelay(bo.pubkey));
    expect(await typing.closed()).toBe('restricted: not a relay member');
  });

  test("a host's hint and its live activity reach the other node", async () => {
    const host = await createManualHost(relay);
    await host.place('scout');
    await host.beat();
    const [, there] = await wires();
    const activity = await there.subscribe({ kinds: [Kind.activity], '#h': [relay.general] });
    const hints = await (await Wire.as(relay.url, host)).subscribe({ kinds: [Kind.workHint], '#p': [host.key.pubkey] });

    await other.as(relay.ada).send('general', '@scout hi');
    await hints.next(() => true);
    const { delivery, attempt } = await host.take();
    const turns = [{ delivery, attempt, quietMs: 0, tool: null, draft: { text: 'so far', fromModel: true } }];
    await host.call('activity', { turns });
    await activity.next(({ content }) => JSON.parse(content).text === 'so far');
  });

  test('presence is the same at both', async () => {
    const cy = await relay.person('cy');
    const is = (status: string) =>
      until(`cy is ${status}`, async () => (await relay.ada.wilco.call('members.get', cy)).status === status);
    const wire = await Wire.as(other.url, cy);
    await is('online');
    await cy.wilco.publish(event(Kind.presence, [], 'away'));
    await until('the other node knows', async () => (await other.as(cy).call('me', {})).me.status === 'away');
    await wire.hangUp();
    await is('offline');
  });

  test('a signature and a link work once across the cluster, and a token works at every node', async () => {
    const urls = [relay.url, other.url];
    const authorization = nip98(relay.ada, 'http://wilco.test/api/v1/token', '{}');
    const uses = await Promise.all(urls.map((url) => post(`${url}/api/v1/token`, relay.ada, {}, { authorization })));
    const [first, second] = uses.sort((a, b) => a.status - b.status);
    expect(second).toMatchObject({ status: 401, body: { message: 'NIP-98: replay detected' } });
    const bearer = { authorization: `Bearer ${first.body.token}` };
    for (const url of urls) expect((await post(`${url}/api/v1/me`, relay.ada, {}, bearer)).status).toBe(200);

    const { code } = parseLink((await relay.ada.wilco.call('links.invite', {})).url);
    const claims = urls.map((url) => clientAt(url, relay.actor('new')).call('links.claim', { code }));
    expect((await Promise.allSettled(claims)).map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  });

  test('a request is dropped if its sender disconnects before the node handles it', async () => {
    const sql = await connectToDatabase(relay.database);
    const body = JSON.stringify(signed(relay.ada, say(relay.general, 'given up')));
    const authorization = nip98(relay.ada, `${relay.url}/events`, body);
    await sql('begin; lock table cluster_signature');
    const sending = request(`${relay.url}/events`, { method: 'POST', headers: { authorization } }).end(body);
    const failed = once(sending, 'error');
    const waiting = `select from pg_locks where relation = 'cluster_signature'::regclass and not granted`;
    await until('the node is held up', async () => (await sql(waiting)).length);
    sending.destroy();
    await failed;
    await fetch(`${relay.url}/health`);
    await sql('rollback');
    await relay.ada.wilco.send('general', 'later');
    expect([await relay.ada.wilco.call('search', { text: 'given up' }), relay.errors]).toEqual([[], []]);
  });

  test('a huddle survives the start of another node, and ends when the node that serves it stops', async () => {
    const servingNode = await startNode(relay);
    const huddle = await startHuddle(relay.ada, relay.general);
    await joinHuddle(servingNode.url, huddle, relay.ada);
    await startNode(relay);
    expect(await relay.ada.wilco.call('huddles.list', {})).toMatchObject([{ id: huddle }]);
    await servingNode.close();
    await untilNoHuddle(relay.ada);
  });
});

describeWith(postgres, 'nodes', () => {
  test('that start at once on an empty database create one workspace', async () => {
    const [key, ada] = [Key.generate(), Key.generate()];
    const options = {
      key,
      owner: { pubkey: ada.pubkey, name: 'ada' },
      database: await postgresql.database(),
      port: 0,
      listen: '127.0.0.1',
      url: null,
      rate: 0,
      timers: defaultTimers,
      log: pino({ level: 'silent' }),
    };
    const starts = await Promise.allSettled([1, 2, 3].map(() => startRelay(options)));
    for (const { value } of starts) testScope.atEnd(() => value?.close());
    expect(starts.flatMap(({ reason }) => reason ?? [])).toEqual([]);
    for (const { value } of starts)
      expect(await clientAt(value.localUrl, { key: ada }).call('channels.list', {})).toMatchObject([
        { name: 'general' },
      ]);
  });

  test("share a key's rate limit", async () => {
    const relay = await relayOn(postgresql, { rate: 1 });
    const other = await startNode(relay);
    const status = async (wilco) => (await wilco.call('me', {})).me.status;
    const wire = await Wire.as(relay.url, relay.ada);
    await until('the second node receives updates', async () => (await status(other.as(relay.ada))) === 'online');
    await wire.publish(event(Kind.presence, [], 'away'));
    await until('the second node knows of the write', async () => (await status(other.as(relay.ada))) === 'away');
    await expect(other.as(relay.ada).send('general', 'one more')).rejects.toMatchObject({ code: 'rate_limited' });
  });
});
