import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { expect, test } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { randomHex } from '../../src/protocol/keys.ts';
import { joinHuddle, startHuddle, untilNoHuddle } from '../huddles/support.ts';
import { setUpScout } from '../ledger/support.ts';
import { postgresql } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { describeWith, nginx, postgres } from '../support/needs.ts';
import { startBalancer } from '../support/nginx.ts';
import { freePort } from '../support/ports.ts';
import { relayOn } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { say, signed, Wire } from '../support/wire.ts';
import { startWorkspace } from '../support/workspace.ts';
import { connectToDatabase, startFaultyProxy, startNode } from './support.ts';

const textsIn = async (wilco) =>
  (await wilco.call('messages.list', { channel: 'general' })).messages.map(({ text }) => text);

describeWith(postgres, 'a node whose database connection fails', () => {
  test('stores a write once if its commit gets no reply, and recovers from connections that go silent', async () => {
    const relay = await relayOn(postgresql);
    const proxy = await startFaultyProxy(relay.database);
    const node = await startNode(relay, { database: proxy.database });
    const ada = node.as(relay.ada);
    const following = await (await Wire.as(node.url, relay.ada)).subscribe({ kinds: [9] });

    proxy.loseCommitOf('in doubt');
    await ada.send('general', 'in doubt');
    expect(node.errors.join()).toContain('a request failed');
    proxy.swallow();
    await ada.send('general', 'afterwards');
    expect(node.errors.join()).toContain('PostgreSQL gave no answer');

    await following.next(({ content }) => content === 'afterwards');
    expect(following.events().map(({ content }) => content)).toEqual(['in doubt', 'afterwards']);
    expect(await textsIn(relay.ada.wilco)).toEqual(['in doubt', 'afterwards']);
  });
});

describeWith(postgres, 'a writer that stops in the middle of a statement', () => {
  test('loses the lock', async () => {
    const { database, ada } = await relayOn(postgresql);
    const frozen = new pg.Client({ connectionString: database, application_name: 'wilco-writer' });
    frozen.on('error', () => undefined);
    await frozen.connect();
    await frozen.query('begin; select from log_head for update');
    frozen.connection.stream.pause();
    const unread = frozen.query("select repeat('x', 1000000) from generate_series(1, 100)").catch(() => 'ended');

    await ada.wilco.send('general', 'all the same');
    frozen.connection.stream.resume();
    expect(await unread).toBe('ended');
  });
});

describeWith(postgres, "a host's lease", () => {
  test('does not expire while no node can write, and expires once even if nodes keep starting', async () => {
    const lease = 4000;
    const { relay, host, ada, statusOf, notices } = await setUpScout(postgresql, { lease });
    const sql = await connectToDatabase(relay.database);
    let other = await startNode(relay);
    // A node may take longer than the lease to start.
    await host.beat();
    const sent = await ada.send('general', '@scout hi');
    const turn = await host.take();
    const urgent = await ada.send('general', '@scout and this', { within: lease / 2 });
    await host.beat([turn]);

    await sql('begin; select from log_head for update');
    // The outage is the subject here, and no state shows that it has passed.
    await sleep(lease + 200);
    await sql('rollback');
    await until('a sweep has run since', async () => (await statusOf(urgent)).startsWith('expired'));
    await host.beat([turn]);
    expect(await notices(sent)).toEqual([]);

    await until('the host is offline', async () => {
      const old = other;
      other = await startNode(relay);
      await old.close();
      return (await statusOf(sent)) === 'held: offline';
    });
    expect(await notices(sent)).toEqual(['offline']);
  });

  test('a deadline is queued for the writer even while the sweep waits for the lock', async () => {
    const { relay, ada } = await setUpScout(postgresql);
    await ada.send('general', '@scout hi');
    const [holder, sql] = [await connectToDatabase(relay.database), await connectToDatabase(relay.database)];
    const waits = (role) => async () => {
      const sessions = `pg_stat_activity where datname = current_database() and application_name = 'wilco-${role}'`;
      return (await sql(`select from ${sessions} and wait_event_type = 'Lock'`)).length;
    };
    await holder('begin; select from log_head for update');
    await until('the sweep waits', waits('cluster'));
    await sql('update delivery set due_at = 0');
    await until('the writer waits too', waits('writer'));
    await holder('rollback');
  });
});

describeWith(postgres, 'real nodes', () =>
  describeWith(nginx, 'behind nginx', () => {
    test('a node that freezes loses the lock, clients use the other node, and it recovers when it wakes', async () => {
      const { ada, url: firstUrl } = await startWorkspace({ engine: postgresql, run: 'relay' });
      const database = ada.env.WILCO_DATABASE;
      const [holder, observer] = [await connectToDatabase(database), await connectToDatabase(database)];
      // A role of its own tells the second node's sessions from the first one's.
      const role = `second_${randomHex(8)}`;
      await observer(`create role ${role} superuser login`);
      const second = new Machine({ WILCO_DATABASE: database.replace('wilco@', `${role}@`) });
      for (const file of ['workspace.json', 'keys/relay.key']) cpSync(ada.home.path(file), second.home.path(file));
      const node = second.spawn(['relay', '--port', String(await freePort()), '--json']);
      await node.ready();
      const secondUrl = second.home.workspace().url;
      const port = await freePort();
      const ports = [firstUrl, secondUrl].map((url) => Number(new URL(url).port));
      await startBalancer(testScope, port, ports);
      const key = ada.home.key('identity');
      const [atSecond, balanced] = [secondUrl, `http://127.0.0.1:${port}`].map((url) =>
        connect({ url, key: key.exportNsec() }),
      );
      const { id: general } = await balanced.channel('general');
      const huddle = await startHuddle({ wilco: balanced }, general);
      await joinHuddle(secondUrl, huddle, { key });
      expect(await ada.client.call('huddles.list', {})).toMatchObject([{ members: ['ada'] }]);

      const [wire, caught] = [await Wire.as(secondUrl, { key }), signed({ key }, say(general, 'caught'))];

      // The node is frozen while it waits for the lock, and then gets the lock.
      await holder('begin; select from log_head for update');
      wire.socket.send(JSON.stringify(['EVENT', caught]));
      // Signatures are checked in order, so once this is refused, the event before it is in the writer's queue.
      const forged = { ...signed({ key }, say(general, 'forged')), sig: caught.sig };
      expect(await wire.submit(forged)).toMatchObject({ ok: false });
      const writer = `select from pg_stat_activity where usename = '${role}' and application_name = 'wilco-writer'`;
      await until('it waits', async () => (await observer(`${writer} and wait_event_type = 'Lock'`)).length);
      node.child.kill('SIGSTOP');
      await holder('rollback');

      await balanced.send('general', 'meanwhile');
      const received: string[] = [];
      const onEvent = ({ content }) => received.push(content);
      const following = balanced.subscribe({
        filters: [{ kinds: [9] }],
        afterSeq: 0,
        onEvent,
        onError: () => undefined,
      });
      testScope.atEnd(() => following.close());
      await until('a subscription has found the other node', () => received.includes('meanwhile'));
      await untilNoHuddle({ wilco: ada.client });
      await until('its writer has lost its session', async () => (await observer(writer)).length === 0);

      node.child.kill('SIGCONT');
      expect(await wire.frame(([type, id]) => type === 'OK' && id === caught.id)).toMatchObject({ 2: false });
      await atSecond.send('general', 'awake');
      expect(await textsIn(atSecond)).toEqual(['meanwhile', 'awake']);
    });
  }),
);
