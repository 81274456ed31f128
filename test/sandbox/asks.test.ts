// Which agents the relay knows to be sandboxed, and whom those may ask.

import { expect, test } from 'vitest';
import { retry } from '../../src/client/control.ts';
import { run } from '../../src/client/workflows.ts';
import { findProblemWithTurn } from '../../src/host/trust/verify.ts';
import { consentTemplate } from '../../src/protocol/control.ts';
import { explain } from '../../src/protocol/explain.ts';
import type { Confinement } from '../../src/protocol/shapes.ts';
import { ada, builder, onlyKey, proofBy, requestOf, scout, turnOf } from '../host/fixtures.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { untilDelivery } from '../support/workspace.ts';
import { create, untilRuns } from '../workflows/support.ts';

async function setUp() {
  const relay = await relayOn(sqlite);
  return { relay, host: await createManualHost(relay), owner: relay.ada.wilco };
}

test("an agent's view follows what its host reports, also without a new placement", async () => {
  const { relay, host, owner } = await setUp();
  const { pubkey } = await host.place('scout');
  await relay.outsideAgent('fizz', relay.ada);
  const sandboxOf = async (name: string) => (await owner.call('agents.get', { name })).sandbox;
  const report = (directoryVersion: number | null, confinement?: Confinement) =>
    host.beat([], { directoryVersion, confinement: confinement && { [pubkey]: confinement } });
  expect([await sandboxOf('scout'), await sandboxOf('fizz')]).toEqual([false, false]);

  const { directoryVersion: old } = await host.beat();
  const { directoryVersion } = await report(old, 'sandboxed');
  expect(await sandboxOf('scout')).toBe(true);
  // A host that has not seen the newest directory may not have reread its files.
  await report(old, 'unrestricted');
  expect(await sandboxOf('scout')).toBe(true);
  // An older host says nothing, and has no sandbox.
  await report(directoryVersion);
  expect(await sandboxOf('scout')).toBe(false);
});

test('an unrestricted agent declines a sandboxed one that it does not name, and says how to allow it', async () => {
  const { relay, host, owner } = await setUp();
  const bo = await relay.person('bo');
  const boxed = await host.place('boxed', { confinement: 'sandboxed' });
  const plain = await host.place('plain', { confinement: 'unsandboxed' });
  await host.place('deployer', { confinement: 'unrestricted', respondTo: [bo.pubkey] });
  await host.place('open', { confinement: 'unrestricted', respondTo: 'anyone' });
  await host.place('trusting', { confinement: 'unrestricted', respondTo: [boxed.pubkey] });
  await host.beat();

  const { id, deliveries } = await boxed.send('general', '@deployer @open @plain @trusting go');
  expect(Object.fromEntries(deliveries.map(({ to, state }) => [to, state]))).toEqual({
    deployer: 'declined',
    open: 'declined',
    plain: 'queued',
    trusting: 'queued',
  });
  expect((await plain.send('general', '@deployer go')).deliveries).toMatchObject([{ state: 'queued' }]);

  const declined = await untilDelivery(owner, id, { to: 'deployer' });
  const { cause, fix } = explain(declined, { now: 0, format: String });
  expect(cause).toContain('takes no work from a sandboxed agent (boxed)');
  expect(fix).toContain('`wilco agents edit deployer --respond-to bo,boxed`');
  await retry(owner, declined.id);
  await untilDelivery(owner, id, { to: 'deployer', state: 'queued' });
});

test("a workflow that a sandboxed agent saved or triggered counts as that agent's ask", async () => {
  const { relay, host, owner } = await setUp();
  const boxed = await host.place('boxed', { confinement: 'sandboxed' });
  await host.place('deployer', { confinement: 'unrestricted' });
  const saved = await create({ wilco: boxed }, 'general', { on: 'schedule', interval: '1h' }, '@deployer go');
  const triggered = await create(
    relay.ada,
    'general',
    { on: 'message_posted', filter: 'str_contains(trigger_text, "ship")' },
    '@deployer go',
  );
  await run(owner, saved);
  await boxed.send('general', 'ship');
  for (const workflow of [saved, triggered]) {
    const [{ messages }] = await untilRuns(owner, workflow);
    const { circumstances } = await untilDelivery(owner, messages[0], { state: 'declined' });
    expect(circumstances.sandboxRefusal.askers).toEqual(['boxed']);
  }
});

test('a host applies the rule from its own files, to requests and to corrections', () => {
  const isSandboxedHere = (pubkey: string) => pubkey === builder.pubkey;
  const agent = {
    name: 'scout',
    owner: onlyKey(ada),
    respondTo: 'owner',
    confinement: 'unrestricted',
    isSandboxedHere,
  } as const;
  const request = requestOf('builder', proofBy(builder, 'look', ada));
  const consent = ada.sign(consentTemplate(scout.pubkey, request.delivery, request.text), 0);
  for (const turn of [turnOf('look', { request }), turnOf('look', { corrections: [request] })]) {
    expect(findProblemWithTurn(agent, turn)).toContain('must name the sandboxed agent builder');
    expect(findProblemWithTurn({ ...agent, respondTo: [builder.pubkey] }, turn)).toBeNull();
    expect(findProblemWithTurn({ ...agent, confinement: 'unsandboxed' }, turn)).toBeNull();
  }
  expect(findProblemWithTurn(agent, turnOf('look', { request, consent }))).toBeNull();
});
