import { expect, test } from 'vitest';
import { Kind } from '../../src/protocol/kinds.ts';
import { removeFromRelay, setRelayRole } from '../../src/protocol/templates.ts';
import { tablesOf } from '../backup/tables.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { startReceiver } from '../support/receiver.ts';
import { relayOn } from '../support/relay.ts';
import { event, Wire } from '../support/wire.ts';
import { addRevision } from '../tasks/manual-revisions.ts';
import { callHook, create } from '../workflows/support.ts';
import { addAdmin, addBusyPerson, claim, invite } from './support.ts';

const INVALID_LINK = { reason: 'invite_invalid' };

onBothEngines('a person who goes', (engine) => {
  test.each(['is removed', 'leaves'])('%s, and gets nothing back on returning', async (how) => {
    const relay = await relayOn(engine);
    const ada = relay.ada.wilco;
    const { bo, usedInvite, host, agent, task, hook } = await addBusyPerson(relay);
    await ada.publish(setRelayRole(bo.pubkey, 'admin'));
    const [outside, unrelated] = [await relay.outsideAgent('fizz', bo), await invite(relay.ada)];
    const links = [usedInvite, await invite(bo), await bo.wilco.call('links.pair', {})];
    links.push(await bo.wilco.call('links.signIn', { sealed: 'key' }));
    const agentHook = await create(outside, relay.general, { on: 'webhook' }, { action: 'delay', duration: '1h' }, 'x');
    await create(bo, relay.general, { on: 'schedule', interval: '1h' }, 'tick');
    expect((await callHook(agentHook)).code).toBe(202);
    const { url } = await startReceiver();
    await ada.call('notifiers.allow', { url });
    await bo.wilco.call('notifiers.add', { kind: 'webhook', url });
    await relay.restart();

    await (how === 'leaves'
      ? bo.wilco.publish(event(Kind.leaveRelay, [['-']]))
      : ada.publish(removeFromRelay(bo.pubkey)));
    async function expectAllGone(reasons) {
      for (const link of links) await expect(claim(relay.actor('other'), link)).rejects.toMatchObject(INVALID_LINK);
      for (const it of [hook, agentHook]) expect((await callHook(it)).code).toBe(404);
      await expect(outside.wilco.call('me', {})).rejects.toMatchObject({ reason: reasons.agent });
      await expect(agent.call('me', {})).rejects.toMatchObject({ reason: reasons.host });
      await expect(host.beat()).rejects.toMatchObject({ reason: reasons.host });
      expect(await ada.call('tasks.get', { id: task })).toMatchObject({ state: 'discarded', waitsFor: [] });
      const { workflow, notifier, run } = await tablesOf(relay.database);
      expect([workflow, notifier, run]).toEqual([[], [], [expect.stringContaining('cancelled')]]);
      expect(await (await Wire.as(relay.url, relay.ada)).count({ kinds: [Kind.workflow] })).toBe(0);
    }
    await expectAllGone({ agent: 'removed', host: 'removed' });
    for (const link of [usedInvite, unrelated]) await expect(claim(bo, link)).rejects.toMatchObject(INVALID_LINK);
    expect(await ada.call('invites.list', {})).toMatchObject([{ id: unrelated.id, uses: 5 }]);

    await claim(bo, await invite(relay.ada));
    expect((await bo.wilco.call('me', {})).me).toMatchObject({ name: 'bo', role: 'member' });
    await ada.publish(setRelayRole(bo.pubkey, 'admin'));
    await expectAllGone({ agent: 'not_a_member', host: 'unpaired' });
    expect([await bo.wilco.call('hosts.list', {}), await ada.call('agents.list', {})]).toEqual([[], []]);
    await (await createManualHost(relay, bo, 'desktop')).place('builder');
    expect(await ada.call('agents.list', {})).toMatchObject([{ name: 'builder', hosts: [{ name: 'desktop' }] }]);
  });
});

test('what would go is shown only to those who may remove the person, and private things are only counted', async () => {
  const relay = await relayOn(sqlite);
  const { bo, usedInvite, host, agent, task, hook } = await addBusyPerson(relay);
  const [admin, cy] = [await addAdmin(relay, 'admin'), await relay.person('cy')];
  const secret = await bo.wilco.createChannel('secret', { private: true, members: [agent.pubkey] });
  await create(bo, secret.id, { on: 'webhook' }, 'psst');
  await bo.wilco.send(secret.id, '@builder plan the party');
  await addRevision(host, await host.take(), 'another patch');
  await invite(relay.ada);

  expect(await admin.wilco.call('members.belongings', { name: 'bo' })).toEqual({
    agents: ['builder'],
    hosts: ['desktop'],
    tokens: [],
    workflows: [{ id: hook.id, name: hook.name }],
    invites: [expect.objectContaining({ id: usedInvite.id })],
    tasks: [{ id: task, title: 'fix the login' }],
    hidden: { workflows: 1, tasks: 1 },
  });
  await expect(cy.wilco.call('members.belongings', { name: 'bo' })).rejects.toMatchObject({ code: 'auth_error' });
  await expect(admin.wilco.call('members.belongings', { name: 'ada' })).rejects.toMatchObject({ code: 'auth_error' });
  await expect(admin.wilco.call('members.belongings', { name: 'builder' })).rejects.toThrow('agents remove builder');
});

test("a removed agent's webhook answers 404", async () => {
  const relay = await relayOn(sqlite);
  const hook = await create(await relay.outsideAgent('fizz'), relay.general, { on: 'webhook' }, 'x');
  await relay.ada.wilco.call('agents.remove', { name: 'fizz' });
  expect((await callHook(hook)).code).toBe(404);
});
