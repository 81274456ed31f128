// What the relay makes of a host that does not obey its owner's key, and what it tells people.
import { expect, test } from 'vitest';
import { sendCommand } from '../../src/client/control.ts';
import { explain } from '../../src/protocol/explain.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost, type ManualHost } from '../support/manual-host.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { reset, rotate } from './support.ts';

const clock = { now: 0, format: String };

async function setUp() {
  const relay = await relayOn(sqlite);
  const bo = await relay.person('bo');
  const host = await createManualHost(relay, bo);
  return { relay, bo, host, scout: await host.place('scout') };
}

async function ask({ wilco }: Pick<Actor, 'wilco'>, text: string, viewer = wilco) {
  const { id } = await wilco.send('general', text);
  const [delivery] = (await viewer.call('deliveries', { id })).deliveries;
  return { id, state: delivery.state, ...explain(delivery, clock) };
}

/** Reports a key as a host that has seen the current history. */
async function report(host: ManualHost, { pubkey }: Actor) {
  const { directoryVersion } = await host.beat();
  return (await host.beat([], { directoryVersion, ownerKey: pubkey })).directoryVersion !== directoryVersion;
}

const isWaiting = async ({ wilco }: Actor) => (await wilco.call('hosts.list', {}))[0].awaitsConfirmation ?? false;

test('a report changes the directory only if it changes whether the host waits', async () => {
  const { relay, bo, host } = await setUp();
  const { directoryVersion } = await host.beat();
  const second = await rotate(relay, bo);
  const reply = await host.beat([], { directoryVersion, ownerKey: bo.pubkey });
  expect([reply.ownerHistory.changes.length, await isWaiting(second)]).toEqual([1, false]);
  expect((await host.beat([], { directoryVersion: reply.directoryVersion })).ownerHistory).toBeUndefined();
  expect(await report(host, second)).toBe(false);

  // As a host does whose saved history the relay's does not extend.
  expect([await report(host, bo), await isWaiting(second)]).toEqual([true, true]);
  expect(await report(host, bo)).toBe(false);
  expect([await report(host, second), await isWaiting(second)]).toEqual([true, false]);
});

test('a declined ask names the fix: for a host, for an outside agent, and for a list', async () => {
  const { relay, bo } = await setUp();
  const cy = await relay.person('cy');
  await relay.outsideAgent('bot', bo, 'owner');
  await (await createManualHost(relay)).place('shared', { respondTo: [bo.pubkey, cy.pubkey] });
  const next = await reset(relay, 'bo');

  expect(await ask(next, '@scout hi')).toMatchObject({
    state: 'declined',
    cause: "bo's key was reset, and the host laptop does not obey the new one yet",
    fix: expect.stringMatching(/^Run `wilco hosts confirm` on laptop, then `wilco retry/),
  });
  expect((await ask(next, '@bot hi')).fix).toContain('`wilco agents add bot --outside --key-file F`');
  expect((await ask(next, '@shared hi')).fix).toMatch(/^ada can check with bo.*--respond-to bo,cy`/);
  expect((await ask(cy, '@scout hi')).cause).toBe('scout does not accept work from this sender');
  expect((await next.wilco.call('needs', {})).declined.flatMap(({ may }) => may)).toEqual([]);
});

test('an agent that a reset key added gains nothing when the real owner confirms', async () => {
  const { relay, host, scout } = await setUp();
  const admin = await reset(relay, 'bo');
  const planted = await relay.outsideAgent('planted', admin);
  const next = await reset(relay, 'bo');
  await report(host, next);

  expect((await ask(next, '@scout hi')).state).toBe('queued');
  expect((await ask(planted, '@scout hi')).state).toBe('declined');
  await expect(sendCommand(planted.wilco, scout.pubkey, 'restart')).rejects.toMatchObject({ reason: 'unconfirmed' });
});

test("a reset key's answer to an agent's question does not wake the agent", async () => {
  const { relay, host, scout } = await setUp();
  await host.beat();
  const question = await scout.send('general', '@bo may I deploy?', { within: 60_000 });
  const admin = await reset(relay, 'bo');
  await admin.wilco.send('general', '@scout yes', { replyTo: question.id });
  expect((await relay.ada.wilco.call('deliveries', { id: question.id })).deliveries[0].state).toBe('answered');
  expect((await host.beat()).turns).toEqual([]);
});

test("a turn comes with the history of an asker who has a new key, and not with its owner's", async () => {
  const { relay, bo, host } = await setUp();
  await host.place('open', { respondTo: 'anyone' });
  await ask(await rotate(relay, relay.ada), '@open hi');
  await ask(await rotate(relay, bo), '@scout hi');
  const accounts = (await host.beat()).turns.map(({ keyHistories }) => keyHistories?.map(({ account }) => account));
  expect(accounts).toEqual([undefined, [relay.ada.pubkey]]);
});
