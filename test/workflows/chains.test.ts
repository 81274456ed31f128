// A workflow is not triggered by work that follows from its own ask.
import { expect, test } from 'vitest';
import { run, save } from '../../src/client/workflows.ts';
import * as templates from '../../src/protocol/templates.ts';
import { MINUTE } from '../../src/protocol/time.ts';
import { createStarters } from '../../src/web/workflows/starters.ts';
import { sqlite } from '../support/engines.ts';
import { openStore } from '../support/limits.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { create, untilRuns } from './support.ts';

const onText = (text: string) => ({ on: 'message_posted', filter: `str_contains(trigger.text, "${text}")` });

async function setUp() {
  const relay = await relayOn(sqlite);
  const { ada } = relay;
  const host = await createManualHost(relay);
  const [scout, fizz] = [await host.place('scout'), await relay.outsideAgent('fizz')];
  await host.place('builder');
  await host.beat();
  /** A run is recorded with its trigger, so a count needs no wait. */
  const countRuns = async ({ id }) => (await ada.wilco.call('workflows.runs', { workflow: id })).length;
  const askOf = async (flow, count = 1) => {
    const [{ messages }] = await untilRuns(ada.wilco, flow, count);
    return (await ada.wilco.call('deliveries', { id: messages[0] })).deliveries[0];
  };
  return { relay, ada, host, scout, fizz, countRuns, askOf };
}

test("the web app's starter runs once, though the answer matches its filter, and again for a person", async () => {
  const { ada, host, countRuns, askOf } = await setUp();
  const flow = await save(ada.wilco, 'general', createStarters('scout')['A message']);
  const { id } = await ada.wilco.send('general', 'P1: the site is down');
  await askOf(flow);
  await host.answer(await host.take(), 'The P1 is fixed.');
  expect(await countRuns(flow)).toBe(1);

  await ada.wilco.send('general', 'It is still a P1.', { replyTo: id });
  expect(await countRuns(flow)).toBe(2);
});

test('an answer to a person triggers a workflow', async () => {
  const { ada, host, countRuns } = await setUp();
  const flow = await create(ada, 'general', onText('P1'), 'noted');
  await ada.wilco.send('general', '@scout how is it?');
  await host.answer(await host.take(), 'There is a P1.');
  expect(await countRuns(flow)).toBe(1);
});

test("one workflow's answer triggers another, whose answer does not trigger the first", async () => {
  const { ada, host, countRuns, askOf } = await setUp();
  const ping = await create(ada, 'general', onText('ping'), '@scout go');
  const pong = await create(ada, 'general', onText('pong'), '@builder go');
  await ada.wilco.send('general', 'ping');
  await askOf(ping);
  await host.answer(await host.take(), 'pong');
  await askOf(pong);
  await host.answer(await host.take(), 'ping pong');
  expect([await countRuns(ping), await countRuns(pong)]).toEqual([1, 1]);
});

test('nor is it triggered through a delegated ask, its result, or a manual run', async () => {
  const { ada, host, scout, countRuns, askOf } = await setUp();
  const flow = await create(ada, 'general', onText('P1'), '@scout go');
  await ada.wilco.send('general', 'P1');
  await askOf(flow);
  const turn = await host.take();
  await scout.send('general', '@builder help with a P1');
  const [delegated] = (await host.beat([turn])).turns;
  await host.answer(turn, 'I have asked about the P1.');
  await host.answer(delegated, 'The P1 is fixed.');
  await host.answer(await host.take(), 'The P1 is over.');
  expect(await countRuns(flow)).toBe(1);

  const own = await create({ wilco: scout }, 'general', { on: 'schedule', interval: '1h' }, '@builder go');
  await run(ada.wilco, own);
  await host.answer(await host.take(), 'done');
  await host.take();
  await expect(run(scout, own)).rejects.toThrow('cannot be run from work that it started');
});

test("an agent's reaction to the ask does not trigger it, before or after the answer", async () => {
  const { ada, fizz, countRuns, askOf } = await setUp();
  const flow = await create(ada, 'general', { on: 'reaction_added' }, { text: '@fizz look', reply_in_thread: true });
  const { id } = await ada.wilco.send('general', 'a design');
  await ada.wilco.publish(templates.reaction(id, '👀'));
  const ask = await askOf(flow);
  await fizz.wilco.publish(templates.reaction(ask.message, '👀'));
  await fizz.wilco.answer(ask, 'fine');
  for (const target of [ask.message, id]) await fizz.wilco.publish(templates.reaction(target, '✅'));
  expect(await countRuns(flow)).toBe(1);

  await ada.wilco.publish(templates.reaction(ask.message, '👀'));
  expect(await countRuns(flow)).toBe(2);
});

test('nor does what an agent posts, or asks by an edit, after it has answered', async () => {
  const { ada, host, fizz, countRuns, askOf } = await setUp();
  const flow = await save(ada.wilco, 'general', createStarters('fizz')['A message']);
  const { id } = await ada.wilco.send('general', 'P1');
  await fizz.wilco.answer(await askOf(flow), 'fixed');
  const late = await fizz.wilco.send('general', 'More on the P1.', { replyTo: id });
  await fizz.wilco.edit(late.id, '@scout check my fix');
  await host.answer(await host.take(), 'The P1 is gone.');
  expect(await countRuns(flow)).toBe(1);
});

test('nor does a new thread that the agent starts, until ten minutes after that work', async () => {
  const { ada, host, fizz, countRuns, askOf, relay } = await setUp();
  const flow = await save(ada.wilco, 'general', createStarters('fizz')['A message']);
  await ada.wilco.send('general', 'P1');
  await fizz.wilco.answer(await askOf(flow), 'fixed');
  await fizz.wilco.send('general', 'I have fixed a P1.');
  await fizz.wilco.send('general', '@scout check my fix');
  await host.answer(await host.take(), 'The P1 is gone.');
  expect(await countRuns(flow)).toBe(1);

  await (await openStore(relay)).write(({ lastAnswers, now }) =>
    lastAnswers.put({ id: fizz.pubkey, agent: fizz.pubkey, workflowsEndedAt: { [flow.id]: now - 10 * MINUTE } }),
  );
  await fizz.wilco.send('general', 'I have found another P1.');
  expect(await countRuns(flow)).toBe(2);
});
