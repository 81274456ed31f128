import { execFileSync } from 'node:child_process';
import { readFileSync, truncateSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { findLockHolder } from '../../src/home/lock.ts';
import { parseSize } from '../../src/protocol/disk-space.ts';
import { addEcho } from '../agents/puppet.ts';
import { postgresql, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { describeWith, postgres, prlimit } from '../support/needs.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { replyTag, say, signed, Wire } from '../support/wire.ts';
import { sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { callHook, create } from '../workflows/support.ts';

const MORE_THAN_ANY_DISK = parseSize('1000TB');
const BELOW_RESERVE = {
  retryable: true,
  message: expect.stringMatching(/less than its reserve.*Free some disk space/),
};

function setReserve(relay: TestRelay, reserve: number) {
  relay.options.reserve = reserve;
  return relay.restart();
}

test('a size needs its unit, however that is typed', () => {
  expect(['500MB', '500 mb', '500M', '500MiB'].map(parseSize)).toEqual(Array(4).fill(500 * 2 ** 20));
  expect(['0', '1.5GB', '10 B'].map(parseSize)).toEqual([0, 1.5 * 2 ** 30, 10]);
  for (const text of ['500', '-1GB', '10%', 'GB']) expect(() => parseSize(text)).toThrow('like 500MB');
});

describe('below the reserve', () => {
  test('new work is refused by every route, and the same write passes once there is room', async () => {
    const relay = await relayOn(sqlite);
    const { ada, general } = relay;
    const flow = await create(ada, general, { on: 'webhook' }, 'called');
    const before = signed(ada, say(general, 'before'));
    await ada.wilco.call('publish', { event: before });
    await setReserve(relay, MORE_THAN_ANY_DISK);

    const event = signed(ada, say(general, 'meanwhile'));
    await expect(ada.wilco.call('publish', { event })).rejects.toMatchObject(BELOW_RESERVE);
    await expect(ada.wilco.edit(before.id, 'changed')).rejects.toMatchObject(BELOW_RESERVE);
    await expect(ada.wilco.upload(new File(['x'], 'x.txt'))).rejects.toMatchObject(BELOW_RESERVE);
    expect(await callHook(flow)).toMatchObject(BELOW_RESERVE);
    const wire = await Wire.as(relay.url, ada);
    expect(await wire.submit(event)).toMatchObject({ ok: false, text: expect.stringMatching(/^error: .*reserve/) });
    expect(await wire.submit(before)).toMatchObject({ ok: true });
    expect((await wire.query({ kinds: [9] })).map(({ content }) => content)).toEqual(['before']);
    expect((await ada.wilco.call('me', {})).diskTrouble).toEqual(BELOW_RESERVE.message);

    await setReserve(relay, 1);
    expect(await ada.wilco.call('publish', { event })).toMatchObject({ id: event.id });
    expect((await ada.wilco.call('me', {})).diskTrouble).toBeNull();
  });

  test('open work is claimed, answered and cancelled', async () => {
    const relay = await relayOn(sqlite);
    const { wilco } = relay.ada;
    const host = await createManualHost(relay);
    await host.place('scout');
    await host.beat();
    const outsider = await relay.outsideAgent('outsider');
    await (await Wire.as(relay.url, outsider)).publish({ kind: 9021, tags: [['h', relay.general]], content: '' });
    const hosted = await wilco.send('general', '@scout look');
    const unwanted = await wilco.send('general', '@scout look again');
    const outside = await wilco.send('general', '@outsider look');
    await setReserve(relay, MORE_THAN_ANY_DISK);

    await wilco.send('general', '@scout !cancel', { replyTo: unwanted.id });
    await untilDelivery(wilco, unwanted.id, { state: 'cancelled' });
    await host.answer(await host.take(), 'found');
    await untilDelivery(wilco, hosted.id, { state: 'answered' });
    const wire = await Wire.as(relay.url, outsider);
    await (await wire.subscribe({ kinds: [9], '#h': [relay.general] })).next(({ id }) => id === outside.id);
    await untilDelivery(wilco, outside.id, { state: 'offered' });
    await wire.publish(say(relay.general, 'found too', replyTag(outside.id)));
    await untilDelivery(wilco, outside.id, { state: 'answered' });
    expect(await wire.try(say(relay.general, 'something else'))).toMatchObject({ ok: false });
  });
});

describeWith(postgres, 'on PostgreSQL', () => {
  test('there is no reserve, since the disk cannot be seen', async () => {
    const { ada } = await relayOn(postgresql, { reserve: MORE_THAN_ANY_DISK });
    expect(await ada.wilco.send('general', 'hello')).toMatchObject({ deliveries: [] });
  });
});

describeWith(prlimit, 'with no room at all, for logs either', (program) => {
  const workspace = sharedWorkspace({ run: 'up', env: { WILCO_ATTEMPTS: '1' } });
  const pidOf = (part: 'keeper' | 'relay' | 'host') => findLockHolder(workspace.ada.home, part)?.pid;
  const limit = (pid: number, bytes: string) => execFileSync(program, [`--pid=${pid}`, `--fsize=${bytes}:`]);

  test('a relay refuses writes, still reads, and recovers by itself', async () => {
    const { ada } = workspace;
    const pid = pidOf('relay');
    const kept = await ada.client.send('general', 'kept');
    limit(pid, '1');
    const full = { retryable: true, message: expect.stringMatching(/disk is full.*Free some disk space/) };
    await expect(ada.client.send('general', 'refused', { replyTo: kept.id })).rejects.toMatchObject(full);
    expect((await ada.run(['status'])).stderr).toContain('Messages are refused');
    const readiness = async () => (await fetch(`${workspace.url}/ready`)).json();
    await until('it says that its disk is full', readiness, ({ reason }) => reason === 'disk_full');

    limit(pid, 'unlimited');
    await ada.client.send('general', 'again', { replyTo: kept.id });
    expect((await threadOf(ada.client, kept.id)).map(({ text }) => text)).toEqual(['kept', 'again']);
    expect((await ada.client.call('me', {})).diskTrouble).toBeNull();
    await until('it is ready', readiness, ({ ok }) => ok);
    expect(pidOf('relay')).toBe(pid);
  });

  test('a host holds the turn that it has no room for, says why, and uses no attempt', async () => {
    const { ada } = workspace;
    const pid = pidOf('host');
    await addEcho(ada, 'echo');
    limit(pid, '1');
    const { id } = await ada.client.send('general', '@echo hello');
    const held = await untilDelivery(ada.client, id, { state: 'held', reason: 'crashed' });
    expect(JSON.stringify(held)).toContain("the host's disk is full (EFBIG");

    limit(pid, 'unlimited');
    await untilDelivery(ada.client, id, { state: 'answered' });
    expect(pidOf('host')).toBe(pid);
    const lines = readFileSync(ada.home.path('logs', 'host.log'), 'utf8').split('\n');
    const last = JSON.parse(lines.findLast((line) => line.includes('"ending":"text"')));
    expect(last).toMatchObject({ level: 30, part: 'host', pid, msg: 'A turn ended.' });
  });

  test('a host that has opened a sandbox holds the turn of the next one, and recovers', async () => {
    const { ada } = workspace;
    const pid = pidOf('host');
    for (const name of ['first', 'second']) await addEcho(ada, name, { sandbox: true, cwd: ada.folder(name) });
    await untilDelivery(ada.client, (await ada.client.send('general', '@first hello')).id, { state: 'answered' });
    limit(pid, '1');
    const { id } = await ada.client.send('general', '@second hello');
    const held = await untilDelivery(ada.client, id, { state: 'held' });
    expect(JSON.stringify(held)).toContain("the host's disk is full (EFBIG");

    limit(pid, 'unlimited');
    await untilDelivery(ada.client, id, { state: 'answered' });
    expect(pidOf('host')).toBe(pid);
  });

  test('a keeper still starts a part that has died', async () => {
    const [keeper, host] = [pidOf('keeper'), pidOf('host')];
    // The new host inherits the limit, and needs a little room to start.
    truncateSync(workspace.ada.home.path('logs', 'keeper.log'), 2 ** 20);
    limit(keeper, String(2 ** 20));
    process.kill(host, 'SIGKILL');
    await until('there is a new host', () => (pidOf('host') ?? host) !== host);
    expect(pidOf('keeper')).toBe(keeper);
  });
});
