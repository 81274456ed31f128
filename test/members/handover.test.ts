import { expect, test } from 'vitest';
import { Kind } from '../../src/protocol/kinds.ts';
import { removeFromRelay, setRelayRole } from '../../src/protocol/templates.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { startReceiver } from '../support/receiver.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { event, Wire } from '../support/wire.ts';
import { addAdmin, claim, invite } from './support.ts';

const handOver = (from: Actor, to: Actor) => from.wilco.publish(setRelayRole(to.pubkey, 'owner'));

const rolesIn = async ({ wilco }: Actor) =>
  Object.fromEntries((await wilco.call('who', {})).map(({ name, role }) => [name, role]));

onBothEngines('handing the workspace over', (engine) => {
  test('swaps the roles in one roster event, and outlasts a restart with the first owner in the options', async () => {
    const relay = await relayOn(engine);
    const [{ ada }, bo, link] = [relay, await relay.person('bo'), await invite(relay.ada)];
    const wire = await Wire.as(relay.url, bo);
    const rosters = await wire.subscribe({ kinds: [Kind.roster], limit: 0 });
    await handOver(ada, bo);
    await wire.flush();
    expect(rosters.events().map(({ tags }) => tags.filter(([name]) => name === 'member'))).toEqual([
      [
        ['member', ada.pubkey, 'admin'],
        ['member', bo.pubkey, 'owner'],
      ],
    ]);

    await relay.restart();
    await claim(relay.actor('cy'), link);
    expect(await rolesIn(bo)).toEqual({ ada: 'admin', bo: 'owner', cy: 'member' });
    for (const refused of [setRelayRole(ada.pubkey, 'owner'), removeFromRelay(bo.pubkey)])
      await expect(ada.wilco.publish(refused)).rejects.toMatchObject({ code: 'auth_error' });
    await expect(bo.wilco.publish(event(Kind.leaveRelay, [['-']]))).rejects.toThrow('members role HANDLE owner');

    await bo.wilco.publish(removeFromRelay(ada.pubkey));
    await relay.restart();
    expect(await rolesIn(bo)).toEqual({ bo: 'owner', cy: 'member' });
  });

  test('to two people at once leaves one owner', async () => {
    const relay = await relayOn(engine);
    const heirs = [await relay.person('bo'), await relay.person('cy')];
    const results = await Promise.allSettled(heirs.map((heir) => handOver(relay.ada, heir)));
    expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    expect(Object.values(await rolesIn(relay.ada)).sort()).toEqual(['admin', 'member', 'owner']);
  });
});

test('only the owner hands over, only to another member who is a person, and a repeat changes nothing', async () => {
  const relay = await relayOn(sqlite);
  const [{ ada }, bo, fizz] = [relay, await addAdmin(relay, 'bo'), await relay.outsideAgent('fizz')];
  await expect(handOver(bo, bo)).rejects.toThrow("Only the workspace's owner");
  await expect(handOver(ada, ada)).rejects.toThrow('You own the workspace');
  await expect(handOver(ada, fizz)).rejects.toThrow('give a person');
  await expect(handOver(ada, relay.actor('stranger'))).rejects.toThrow('not a relay member');

  const signed = ada.wilco.sign(setRelayRole(bo.pubkey, 'owner'));
  await ada.wilco.call('publish', { event: signed });
  await ada.wilco.call('publish', { event: signed });
  await handOver(bo, ada);
  await ada.wilco.call('publish', { event: signed });
  expect(await rolesIn(ada)).toEqual({ ada: 'owner', bo: 'admin', fizz: null });
});

test('the old owner keeps only the private addresses that are allowed for everyone', async () => {
  const relay = await relayOn(sqlite);
  const [{ ada }, bo, own, shared] = [relay, await relay.person('bo'), await startReceiver(), await startReceiver()];
  const add = ({ url }) => ada.wilco.call('notifiers.add', { kind: 'webhook', url, allowPrivate: true });
  const [ownNotifier, sharedNotifier] = [await add(own), await add(shared)];
  await ada.wilco.call('notifiers.allow', { url: shared.url });
  await handOver(ada, bo);

  const errorOf = async ({ id }) => (await ada.wilco.call('notifiers.test', { id })).error;
  expect(await errorOf(sharedNotifier)).toBeNull();
  expect((await errorOf(ownNotifier)).text).toContain(`wilco notify allow ${own.url}`);
  expect(own.requests).toEqual([]);
  await expect(ada.wilco.call('notifiers.allow', { url: own.url })).rejects.toMatchObject({ code: 'auth_error' });
  await bo.wilco.call('notifiers.allow', { url: own.url });
  expect(await errorOf(ownNotifier)).toBeNull();
});

test('an outage is pushed to the new owner, and to whoever runs the relay while they are a member', async () => {
  const relay = await relayOn(sqlite);
  const [{ ada }, bo, { url }] = [relay, await relay.person('bo'), await startReceiver()];
  await ada.wilco.call('notifiers.allow', { url });
  for (const { wilco, name } of [ada, bo])
    await wilco.call('notifiers.add', { kind: 'webhook', url: `${url}/${name}` });
  const listAs = async ({ wilco }: Actor) =>
    (await wilco.call('notifiers.forOutage', { operator: ada.pubkey, secret: relay.localSecret })).map(
      (it) => new URL(it.url).pathname,
    );
  const keeper = relay.actor('keeper', relay.options.key);

  expect(await listAs(keeper)).toEqual(['/ada']);
  await handOver(ada, bo);
  expect(await listAs(keeper)).toEqual(['/ada', '/bo']);
  await bo.wilco.publish(removeFromRelay(ada.pubkey));
  expect(await listAs(keeper)).toEqual(['/bo']);
  for (const other of [bo, relay.actor('stranger')])
    await expect(listAs(other)).rejects.toMatchObject({ code: 'auth_error' });
});
