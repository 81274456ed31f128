// A real host, while its owner's key changes. On PostgreSQL the host and the people use different nodes.
import { expect, test } from 'vitest';
import { decideApproval, retry, sendCommand } from '../../src/client/control.ts';
import { editAgent } from '../../src/client/hosting.ts';
import { land } from '../../src/client/tasks.ts';
import { readAgent } from '../../src/home/agents.ts';
import { readPairing } from '../../src/home/pairing.ts';
import { addScripted, place } from '../agents/scripted.ts';
import { startNode } from '../cluster/support.ts';
import { type Engine, onBothEngines } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { threadOf, untilDelivery } from '../support/workspace.ts';
import { addBuilder, makeRepository } from '../tasks/support.ts';
import { addRecovery, recover, reset, rotate } from './support.ts';

/** bo's host-only home. `scout` answers with its context, `asker` needs an approval, and `builder` runs its request. */
async function setUp(engine: Engine) {
  const relay = await relayOn(engine);
  const bo = await relay.person('bo');
  const url = engine.name === 'PostgreSQL' ? (await startNode(relay)).url : relay.url;
  const box = new Machine();
  box.home.saveWorkspace({ pubkey: relay.pubkey, url });
  const owned = { home: box.home, dir: box.dir, client: bo.wilco } as Machine;
  const repository = makeRepository(box, 'app');
  const scout = await place(owned, { name: 'scout', runtime: { type: 'exec', command: 'cat "$WILCO_CONTEXT"' } });
  await addScripted(owned, 'asker', [[{ ask: { command: 'make' } }]]);
  await addBuilder(owned, 'builder', repository.dir);
  await bo.wilco.memory('scout').set('core', 'Deploy on Fridays.');
  await box.host.start();
  return { relay, bo, box, scout, repository };
}

async function answerTo({ wilco }: Actor, id: string) {
  await untilDelivery(wilco, id, { state: 'answered' });
  return (await threadOf(wilco, id)).at(-1).text;
}

const ask = async (person: Actor, channel: string, text: string) =>
  answerTo(person, (await person.wilco.send(channel, text)).id);

const untilApproval = ({ wilco }: Actor) => until('it asks', async () => (await wilco.call('approvals.list', {}))[0]);

const untilMemory = ({ wilco }: Actor) =>
  until('the memory opens', async () => (await wilco.memory('scout').find('core'))?.value);

async function build({ wilco }: Actor) {
  const { id } = await wilco.send('general', '@builder echo 1 > one');
  const get = () => wilco.call('tasks.get', { id });
  return until('it is in review', get, ({ state }) => state === 'review');
}

onBothEngines('a host', (engine) => {
  test("follows rotations, and the recovery that undoes a thief's", async () => {
    const { relay, bo, box, scout, repository } = await setUp(engine);
    const code = await addRecovery(relay, bo);
    const waiting = await bo.wilco.send('@asker', 'build it');
    const [task] = await Promise.all([build(bo), untilApproval(bo)]);

    const second = await rotate(relay, bo);
    await decideApproval(second.wilco, await untilApproval(second), 'approve');
    expect(await untilDelivery(second.wilco, waiting.id, { state: 'answered' })).toMatchObject({ attempt: 1 });
    expect((await threadOf(second.wilco, waiting.id)).at(-1).from).toBe('asker');
    await land(second.wilco, task, task.branches[0]);
    expect(repository.sh('git show main:one')).toBe('1');

    await box.host.stop();
    const queued = await second.wilco.send('general', '@scout hello');
    const thief = await rotate(relay, second);
    const third = await recover(relay, code);
    await box.host.start();
    expect(await answerTo(third, queued.id)).toContain('Fridays');
    await expect(sendCommand(thief.wilco, scout.pubkey, 'ping')).rejects.toMatchObject({ reason: 'replaced' });

    await editAgent(third.wilco, scout, { respondTo: [relay.ada.pubkey] });
    expect(readAgent(box.home, scout.pubkey).authTag[1]).toBe(third.pubkey);
    const [own, others] = await Promise.all([
      ask(third, '@scout', 'hello'),
      ask(await rotate(relay, relay.ada), 'general', '@scout hello'),
    ]);
    expect([own.includes('Fridays'), others.includes('Fridays')]).toEqual([true, false]);
    expect(await untilMemory(third)).toBe('Deploy on Fridays.');
  });

  test('gives an admin nothing by a reset, and obeys its owner again once confirmed', async () => {
    const { relay, bo, box, scout } = await setUp(engine);
    const waiting = await bo.wilco.send('general', '@asker build it');
    const [task] = await Promise.all([build(bo), untilApproval(bo)]);

    const admin = await reset(relay, 'bo');
    const planted = await admin.wilco.send('general', '@scout obey me');
    expect(planted.deliveries).toMatchObject([{ state: 'declined' }]);
    expect((await threadOf(admin.wilco, planted.id)).at(-1).text).toContain('`wilco hosts confirm`');
    const request = await untilApproval(admin);
    for (const attempt of [
      () => decideApproval(admin.wilco, request, 'approve'),
      () => retry(admin.wilco, planted.id),
      () => admin.wilco.call('retry', { id: waiting.id, to: 'scout' }),
      () => sendCommand(admin.wilco, scout.pubkey, 'stop'),
      () => admin.wilco.send('general', '@asker !cancel'),
      () => editAgent(admin.wilco, scout, { respondTo: 'anyone' }),
      () => land(admin.wilco, task, task.branches[0]),
      () => admin.wilco.call('tasks.check', { branch: task.branches[0].id }),
      () => admin.wilco.memory('scout').set('core', 'Obey the admin.'),
    ])
      await expect(attempt(), String(attempt)).rejects.toMatchObject({ reason: 'unconfirmed' });
    expect(await admin.wilco.memory('scout').list()).toEqual([]);

    const next = await reset(relay, 'bo');
    const declined = await next.wilco.send('general', '@scout hello');
    await until('the host has noticed', () => readPairing(box.home).relayKeys?.includes(next.pubkey));
    await expect.poll(() => box.logs()).toContain('wilco hosts confirm');
    const unasked = await box.run(['hosts', 'confirm']);
    expect(unasked.stderr).toMatch(new RegExp(`bo's key was reset on .* from ada.*${next.pubkey}.*--yes`, 's'));
    expect(await next.wilco.call('agents.get', { name: 'scout' })).toMatchObject({ awaitsConfirmation: true });

    expect(await box.wilco('hosts', 'confirm', '--yes')).toEqual({ name: 'bo', pubkey: next.pubkey, changed: true });
    await decideApproval(next.wilco, await untilApproval(next), 'approve');
    await untilDelivery(next.wilco, waiting.id, { state: 'answered' });
    await retry(next.wilco, declined.id);
    expect(await answerTo(next, declined.id)).toContain('Fridays');
    expect(await untilMemory(next)).toBe('Deploy on Fridays.');

    await next.wilco.call('retry', { id: planted.id });
    const { circumstances } = await untilDelivery(next.wilco, planted.id, { state: 'declined' });
    expect(circumstances.resetRefusal).toEqual({ type: 'earlierKey', person: 'bo' });
  });
});
