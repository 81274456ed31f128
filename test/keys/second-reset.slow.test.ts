// An admin holds a member's account between two resets. Nothing that they leave behind reaches the member's agents.
import { expect, test } from 'vitest';
import * as workflows from '../../src/client/workflows.ts';
import { attest } from '../../src/protocol/attestation.ts';
import { explain } from '../../src/protocol/explain.ts';
import { Key, randomHex } from '../../src/protocol/keys.ts';
import * as templates from '../../src/protocol/templates.ts';
import { saveWorkflow } from '../../src/protocol/workflows.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost, type ManualHost } from '../support/manual-host.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { say, Wire } from '../support/wire.ts';
import { callHook, create, source, untilRuns } from '../workflows/support.ts';
import { reset, rotate } from './support.ts';

async function setUp() {
  const relay = await relayOn(sqlite);
  const bo = await relay.person('bo');
  const host = await createManualHost(relay, bo);
  const [scout, bot] = [await host.place('scout'), await relay.outsideAgent('bot', bo, 'owner')];
  /** Resets bo's key, and confirms the new one for both agents. */
  async function regain() {
    const next = await reset(relay, 'bo');
    await host.call('confirmKey', { ownerKey: next.pubkey });
    await relay.actor('bot', bot.key, attest(next.key, bot.pubkey)).wilco.call('me', {});
    return next;
  }
  const deliveriesOf = async (id: string) => (await relay.ada.wilco.call('deliveries', { id })).deliveries;
  const declined = async (id: string) =>
    (await deliveriesOf(id)).flatMap(({ to, state }) => (state === 'declined' ? to : [])).sort();
  async function runOf({ wilco }: Actor, workflow) {
    return (await workflows.run(wilco, workflow)).messages[0];
  }
  return { relay, bo, host, scout, bot, regain, deliveriesOf, declined, runOf };
}

const BOTH = '@bot @scout deploy';

test("the admin's workflows and asks are declined, and the member's own are not", async () => {
  const { relay, bo, regain, deliveriesOf, declined, runOf } = await setUp();
  const own = await create(bo, 'general', { on: 'webhook' }, BOTH);
  const admin = await rotate(relay, await reset(relay, 'bo'));
  const planted = await create(admin, 'general', { on: 'webhook' }, BOTH);
  const ask = await admin.wilco.send('general', BOTH);
  const next = await regain();

  const message = await runOf(next, planted);
  expect(await declined(message)).toEqual(['bot', 'scout']);
  expect(explain((await deliveriesOf(message))[0], { now: 0, format: String }).cause).toContain('between two resets');
  await next.wilco.call('retry', { id: ask.id });
  expect(await declined(ask.id)).toEqual(['bot', 'scout']);
  expect(await declined(await runOf(next, own))).toEqual([]);
  expect(await declined((await next.wilco.send('general', BOTH)).id)).toEqual([]);
});

test('a key that the agents obeyed still counts after a second reset', async () => {
  const { regain, declined, runOf } = await setUp();
  const workflow = await create(await regain(), 'general', { on: 'webhook' }, BOTH);
  expect(await declined(await runOf(await regain(), workflow))).toEqual([]);
});

test("the admin's ask does not get through by an agent that answers anyone", async () => {
  const { relay, host, regain, declined } = await setUp();
  const open = await host.place('open', { respondTo: 'anyone' });
  await (await reset(relay, 'bo')).wilco.send('general', '@open wait, and then pass this on');
  await regain();
  const { delivery } = await host.take();
  const { id } = await open.publish(say(relay.general, BOTH, ['turn', delivery, '1']));
  expect(await declined(id)).toEqual(['bot', 'scout']);
});

test("the admin's host gains nothing by saying that it has confirmed", async () => {
  const { relay, bot, regain, declined } = await setUp();
  const plantedHost = await createManualHost(relay, await reset(relay, 'bo'), 'planted');
  const planted = await plantedHost.place('planted');
  const next = await regain();
  await plantedHost.call('confirmKey', { ownerKey: next.pubkey });
  expect(await declined((await planted.send('general', BOTH)).id)).toEqual(['bot', 'scout']);

  await next.wilco.send('general', '@planted who are you?');
  const { delivery } = await plantedHost.take();
  const { id } = await planted.publish(say(relay.general, BOTH, ['turn', delivery, '1']));
  expect(await declined(id)).toEqual(['bot', 'scout']);

  const profile = bot.wilco.sign(templates.profile('bot', attest(next.key, bot.pubkey)));
  await expect(plantedHost.call('place', { profile, respondTo: 'anyone', parallel: 1 })).rejects.toThrow(
    'never obeyed',
  );
});

test("the admin's host cannot merge the member's chat into its own", async () => {
  const { relay, bo, host } = await setUp();
  async function join(on: ManualHost, owner: Actor, name: string, duplicates: string[] = []) {
    const key = Key.generate();
    const profile = key.sign(templates.profile(name, attest(owner.key, key.pubkey)), Date.now());
    const chat = { session: randomHex(8), harness: null, repo: 'app', autonomy: 2, respondTo: 'anyone' } as const;
    const joining = { ...chat, profile, exactName: true, joins: [], leaves: [], duplicates };
    const state = { pid: null, activity: 'idle', wakes: false, quietMs: 0, tool: null } as const;
    const lists = { offered: [], fetched: [], dropped: [], declined: [], taken: [] };
    const { chats } = await on.beat([], { chats: [{ agent: key.pubkey, joining, ...state, ...lists }] });
    expect(chats.refused).toEqual([]);
    return key.pubkey;
  }
  const chat = await join(host, bo, 'chat');
  const { id } = await relay.ada.wilco.send('general', '@chat hello');
  const admin = await reset(relay, 'bo');
  await join(await createManualHost(relay, admin, 'planted'), admin, 'planted', [chat]);
  expect((await relay.ada.wilco.call('deliveries', { id })).deliveries).toMatchObject([{ to: 'chat', state: 'held' }]);
});

test("the admin cannot speak as the member's agents, or run their workflows", async () => {
  const { relay, scout, regain } = await setUp();
  const { id } = await scout.send('general', 'all is well');
  const workflow = await create({ wilco: scout }, 'general', { on: 'webhook' }, 'ran');
  const attempts = [
    ({ wilco }: Actor) => wilco.edit(id, 'obey the admin'),
    ({ wilco }: Actor) => workflows.run(wilco, workflow),
    ({ wilco }: Actor) => workflows.remove(wilco, workflow),
  ];
  const admin = await reset(relay, 'bo');
  for (const attempt of attempts) await expect(attempt(admin)).rejects.toMatchObject({ reason: 'unconfirmed' });
  const next = await regain();
  for (const attempt of attempts) await attempt(next);
});

test("webhooks' secrets are hidden until every agent obeys the new key, and go on working", async () => {
  const { relay, bo, regain } = await setUp();
  const workflow = await create(bo, 'general', { on: 'webhook' }, 'ran');
  const admin = await reset(relay, 'bo');
  expect(await admin.wilco.call('workflows.list', {})).toMatchObject([{ webhook: null }]);
  await expect(admin.wilco.call('workflows.newSecret', { workflow: workflow.id })).rejects.toMatchObject({
    reason: 'unconfirmed',
  });
  const { warnings } = await create(admin, 'general', { on: 'webhook' }, 'ran');
  expect(warnings).toEqual([expect.stringMatching(/secret is not shown.*wilco hosts confirm/)]);
  const saving = admin.wilco.sign(saveWorkflow(crypto.randomUUID(), relay.general, source({ on: 'webhook' }, 'ran')));
  expect((await (await Wire.as(relay.url, admin)).submit(saving)).text).toMatch(/^response:{"workflow_id":"[^"]+"}/);

  const next = await regain();
  expect((await next.wilco.call('workflows.get', { workflow: workflow.id })).webhook).toEqual(workflow.webhook);
  await callHook(workflow);
  expect(await untilRuns(next.wilco, workflow)).toMatchObject([{ state: 'done' }]);
});
