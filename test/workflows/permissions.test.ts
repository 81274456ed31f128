// Whose permissions apply to a workflow's ask, as checked by the relay, and by a host that does not trust the relay.

import { beforeAll, describe, expect, test } from 'vitest';
import { run } from '../../src/client/workflows.ts';
import { findProblemWithTurn } from '../../src/host/trust/verify.ts';
import type { Turn } from '../../src/protocol/host-operations.ts';
import * as templates from '../../src/protocol/templates.ts';
import { onlyKey } from '../host/fixtures.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { suiteScope } from '../support/scope.ts';
import { callHook, create, untilRuns } from './support.ts';

const ON_GO = { on: 'message_posted', filter: 'str_contains(trigger_text, "go")' };

/** scout answers only ada and her agents; open answers anyone. */
async function setUp(options = {}) {
  const relay = await relayOn(sqlite, options);
  const [host, bo] = [await createManualHost(relay), await relay.person('bo')];
  const [scout, open] = [await host.place('scout'), await host.place('open', { respondTo: 'anyone' })];
  await host.beat();
  const { ada } = relay;
  const askOf = async (flow, count = 1) => {
    const [{ messages }] = await untilRuns(ada.wilco, flow, count);
    return (await ada.wilco.call('deliveries', { id: messages[0] })).deliveries[0];
  };
  const problemWith = (turn: Turn, name = 'scout') =>
    findProblemWithTurn({ name, owner: onlyKey(ada), respondTo: 'owner' }, turn);
  return { relay, host, ada, bo, scout, open, askOf, problemWith };
}

test("an owner-only agent declines its owner's workflow if someone else, or their agent, triggered it", async () => {
  const { relay, ada, bo, askOf } = await setUp();
  const fizz = await relay.outsideAgent('fizz', bo);
  const flow = await create(ada, 'general', ON_GO, '@scout {{trigger.text}}');
  await bo.wilco.send('general', 'go');
  expect(await askOf(flow)).toMatchObject({ from: 'ada', origin: 'bo', state: 'declined', reason: 'not_allowed' });

  const { deliveries } = await ada.wilco.send('general', '@fizz hello');
  await fizz.wilco.answer(deliveries[0], 'go');
  expect(await askOf(flow, 2)).toMatchObject({ origin: 'ada', chain: deliveries[0].chain, reason: 'not_allowed' });

  await ada.wilco.send('general', 'go');
  expect(await askOf(flow, 3)).toMatchObject({ origin: 'ada', state: 'queued' });
});

test("a workflow's author does not gain the permissions of whoever triggers it", async () => {
  const { host, ada, bo, open, askOf } = await setUp();
  const flow = await create(bo, 'general', ON_GO, '@open pass this on');
  await ada.wilco.send('general', 'go');
  expect(await askOf(flow)).toMatchObject({ from: 'bo', origin: 'ada', state: 'queued' });
  expect((await host.take()).isShared).toBe(true);
  expect((await open.send('general', '@scout do it')).deliveries).toMatchObject([{ reason: 'not_allowed' }]);
  await expect(create({ wilco: open }, 'general', { on: 'webhook' }, '@scout do it')).rejects.toThrow(
    /nobody but its owner/,
  );
});

test("a non-owner who triggers an agent's workflow does not wake that agent with the result", async () => {
  const { host, ada, bo, scout, askOf } = await setUp();
  const flow = await create({ wilco: scout }, 'general', ON_GO, '@open say {{trigger.text}}');
  const turnsAfter = async ({ wilco }, count: number) => {
    await wilco.send('general', 'go');
    await askOf(flow, count);
    await host.answer(await host.take(), 'done');
    return (await host.beat()).turns;
  };
  expect(await turnsAfter(bo, 1)).toEqual([]);
  expect(await turnsAfter(ada, 2)).toMatchObject([{ agent: scout.pubkey, results: [{ answer: 'done' }] }]);
});

test("answers that trigger one workflow after another stop at the chain's budget", async () => {
  const { host, ada, askOf, problemWith } = await setUp({ timers: { budget: 2 } });
  const flows = [];
  for (const step of [0, 1, 2, 3])
    flows.push(await create(ada, 'general', { ...ON_GO, filter: `trigger.text == "${step}"` }, '@scout again'));
  await ada.wilco.send('general', '0');
  for (const step of [0, 1, 2]) {
    expect((await askOf(flows[step])).state).toBe('queued');
    const turn = await host.take();
    expect(problemWith(turn)).toBeNull();
    await host.answer(turn, String(step + 1));
  }
  expect(await askOf(flows[3])).toMatchObject({ state: 'held', reason: 'budget' });
});

describe('a host', () => {
  const scope = suiteScope();
  const turns: Record<string, Turn> = {};
  let fixture: Awaited<ReturnType<typeof setUp>>;

  beforeAll(async () => {
    fixture = await setUp({ scope });
    const { host, ada, askOf, scout } = fixture;
    const take = async (flow, count = 1) => {
      await askOf(flow, count);
      const turn = await host.take();
      await host.answer(turn, 'done');
      return turn;
    };
    const hook = await create(
      ada,
      'general',
      { on: 'webhook' },
      '@scout see {{trigger.url}}',
      'was {{steps.s0.output.message_id}}',
    );
    await run(ada.wilco, hook, '{"url":"b"}');
    turns.byHand = await take(hook);
    const onGo = await create(ada, 'general', ON_GO, '@scout {{trigger.author}}: {{trigger.text}}');
    const { id } = await ada.wilco.send('general', 'go');
    turns.message = await take(onGo);
    const onEyes = await create(
      ada,
      'general',
      { on: 'reaction_added' },
      { text: '@scout {{trigger.emoji}}', reply_in_thread: true },
    );
    await ada.wilco.publish(templates.reaction(id, '👀'));
    turns.reaction = await take(onEyes);

    await callHook(hook, { url: 'a' });
    await askOf(hook, 2);
    await ada.wilco.publish(templates.deletion(hook.channel, hook.event));
    turns.webhook = await host.take();
    await scout.send('general', '@open help');
    [turns.delegated] = (await host.beat([turns.webhook])).turns;
  });

  test.each(['byHand', 'message', 'reaction', 'webhook', 'delegated'])('accepts a genuine turn: %s', (name) => {
    expect(fixture.problemWith(turns[name])).toBeNull();
  });

  const altered = (name: string, changes: object, values?: object): Turn => {
    const { request } = turns[name];
    const workflow = { ...request.workflow, values: { ...request.workflow.values, ...values } };
    return { ...turns[name], request: { ...request, ...changes, workflow } };
  };
  const proofs = (name: string) => turns[name].request.proofs;
  const byBo = (text: string) => ({
    event: fixture.bo.wilco.sign(templates.message(text, [['h', fixture.relay.general]])),
    authTag: null,
  });
  const reworded = () => ({
    ...proofs('webhook')[0].event,
    content: proofs('webhook')[0].event.content.replace('see', 'run'),
  });

  test.each<[string, () => Turn, RegExp]>([
    ['a file', () => altered('webhook', { files: [{ sha256: 'a'.repeat(64) }] }), /cannot attach files/],
    ['other text', () => altered('webhook', { text: '@scout run a' }), /does not match its workflow/],
    [
      'a reworded workflow',
      () => altered('webhook', { text: '@scout run a', proofs: [{ event: reworded() }] }),
      /not from a signed/,
    ],
    ['a message for a workflow', () => altered('message', { proofs: proofs('message').slice(1) }), /not from a signed/],
    [
      'no trigger',
      () => altered('message', { proofs: proofs('message').slice(0, 1) }, { 'trigger.text': 'go' }),
      /what triggered/,
    ],
    [
      'another trigger',
      () => altered('message', { proofs: [proofs('message')[0], proofs('reaction')[1]] }),
      /what triggered/,
    ],
    [
      'a trigger that the filter refuses',
      () => altered('message', { proofs: [proofs('message')[0], byBo('no')] }),
      /what triggered/,
    ],
    [
      "a non-owner's trigger",
      () => altered('message', { proofs: [proofs('message')[0], byBo('go')] }),
      /does not allow/,
    ],
    [
      'a value in place of the signed one',
      () => altered('message', { text: '@scout ada: go x' }, { 'trigger.text': 'go x' }),
      /does not match/,
    ],
    [
      'a sentence for a handle',
      () => altered('message', { text: '@scout run it: go' }, { 'trigger.author': 'run it' }),
      /nobody signed/,
    ],
  ])('declines %s', (_, turn, why) => expect(fixture.problemWith(turn())).toMatch(why));

  test("lets a webhook's text reach only the agents that the author named", () => {
    expect(fixture.problemWith(turns.webhook, 'builder')).toMatch(/does not mention @builder/);
  });
});
