// How the mark spreads along a chain, and what the relay refuses to the agents that work in it.

import { describe, expect, test } from 'vitest';
import { remove, run } from '../../src/client/workflows.ts';
import { isForOwner } from '../../src/host/memory/memory.ts';
import { externalSourceOf, showsExternalText } from '../../src/host/trust/external.ts';
import { describeRequester } from '../../src/protocol/approvals.ts';
import { commandTemplate } from '../../src/protocol/control.ts';
import type { Tag } from '../../src/protocol/event.ts';
import type { Turn } from '../../src/protocol/host-operations.ts';
import { encodeMessageTags, type MessageTags, threadTags } from '../../src/protocol/message-tags.ts';
import * as templates from '../../src/protocol/templates.ts';
import { onlyKey } from '../host/fixtures.ts';
import { answerTo } from '../mcp/helpers.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { callHook, create, untilRuns } from '../workflows/support.ts';

const HOOK = { on: 'webhook' };
const ON_GO = { on: 'message_posted', filter: 'trigger.text == "go"' };
const REFUSED = { code: 'auth_error', reason: 'external' };

async function setUp({ parallel = 1 } = {}) {
  const relay = await relayOn(sqlite);
  const { ada, general } = relay;
  const host = await createManualHost(relay);
  const [scout, builder] = [await host.place('scout', { parallel }), await host.place('builder')];
  await host.beat();
  const askOf = async (flow, count = 1) => {
    const [{ messages }] = await untilRuns(ada.wilco, flow, count);
    return (await ada.wilco.call('deliveries', { id: messages[0] })).deliveries[0];
  };
  const fire = async (text = '@scout see {{trigger.title}}') => {
    const flow = await create(ada, 'general', HOOK, text);
    await callHook(flow, { title: 'a title' });
    return askOf(flow);
  };
  const takeWhile = async (...running: Turn[]) => (await host.beat(running)).turns[0];
  const say = (text: string, marks: MessageTags, tags: Tag[] = []) =>
    scout.publish(templates.message(text, [['h', general], ...tags, ...encodeMessageTags(marks)]));
  const replyTo = (id: string) => threadTags({ root: id, parent: id });
  return { relay, ada, general, host, scout, builder, askOf, fire, takeWhile, say, replyTo };
}

describe('a chain is external', () => {
  test('through delegation, results, follow-ups, retries and hand-overs', async () => {
    const { ada, host, fire } = await setUp();
    const ask = await fire();
    expect(ask).toMatchObject({ from: 'ada', external: 'webhook' });
    await host.answer(await host.take(), '@builder help');
    const delegated = await host.take();
    await host.answer(delegated, 'helped');
    const result = await host.take();
    await host.finish(result, { type: 'error', detail: 'broke', retry: false });
    await ada.wilco.call('retry', { id: ask.id });
    const retried = await host.take();
    await host.finish(retried, { type: 'error', detail: 'broke', retry: false });
    await ada.wilco.call('retry', { id: ask.id, to: 'builder' });
    const handed = await host.take();
    await host.answer(handed, 'done');
    const [followUp] = (await host.beat([], { followUps: [{ id: 'f', delivery: handed.delivery }] })).turns;

    expect([result.results.length, handed.agent, followUp.followUp]).toEqual([1, delegated.agent, 'f']);
    for (const turn of [delegated, result, retried, handed, followUp]) expect(turn.external).toBe('webhook');
  });

  test('and a request for approval says so, even from background work after a delegation', async () => {
    const { ada, host, fire } = await setUp();
    await fire();
    await host.answer(await host.take(), '@builder help');
    const delegated = await host.take();
    await host.answer(delegated, 'started');
    await host.answer(await host.take(), 'done');
    const [{ delivery, attempt }] = (await host.beat([], { followUps: [{ id: 'f', delivery: delegated.delivery }] }))
      .turns;
    const approvals = [{ id: 'a'.repeat(64), command: 'make' }];
    await host.beat([], { turns: [{ delivery, attempt, quietMs: 0, tool: null, approvals }] });
    expect((await ada.wilco.call('approvals.list', {})).map(describeRequester)).toEqual([
      'scout in #general, for ada (external: it began with a webhook)',
    ]);
  });

  test('even if its message quotes nothing from the webhook, or the workflow is run by hand', async () => {
    const { ada, askOf, fire } = await setUp();
    expect((await fire('@scout look at CI')).external).toBe('webhook');
    const flow = await create(ada, 'general', HOOK, '@scout see {{trigger.title}}');
    await run(ada.wilco, flow, '{"title": "saved"}');
    expect((await askOf(flow)).external).toBe('webhook');
  });

  test("through the workflows that its messages trigger, but not a person's", async () => {
    const { ada, host, askOf, fire } = await setUp();
    const flow = await create(ada, 'general', ON_GO, '@builder build');
    await fire();
    await host.answer(await host.take(), 'go');
    expect((await askOf(flow)).external).toBe('webhook');
    await ada.wilco.send('general', 'go');
    expect((await askOf(flow, 2)).external).toBeNull();
  });

  test("through a reaction or an edit, even beside the owner's turn", async () => {
    const { ada, general, host, scout, askOf, fire, takeWhile, say, replyTo } = await setUp({ parallel: 2 });
    const flow = await create(ada, 'general', { on: 'reaction_added' }, '@builder build');
    const { id } = await ada.wilco.send('general', '@scout hello');
    const owners = await host.take();
    const note = await say('a note', { turn: owners }, replyTo(id));
    await fire();
    await takeWhile(owners);

    await scout.publish(templates.reaction(id, '👀'));
    expect((await askOf(flow)).external).toBe('webhook');
    await scout.publish(templates.edit(general, note.id, '@builder do it', []));
    expect((await scout.call('deliveries', { id: note.id })).deliveries).toMatchObject([
      { to: 'builder', external: 'webhook' },
    ]);
  });
});

describe('external work', () => {
  test('cannot save, run or delete workflows, see their secrets, or control agents, until it is over', async () => {
    const { host, scout, builder, fire } = await setUp();
    const own = await create({ wilco: scout }, 'general', HOOK, 'hello');
    await fire();
    const turn = await host.take();
    const attempts = [
      () => create({ wilco: scout }, 'general', { on: 'schedule', interval: '1d' }, '@builder go'),
      () => run(scout, own),
      () => scout.publish(commandTemplate(builder.pubkey, 'restart')),
      () => remove(scout, own),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject(REFUSED);
    await expect(attempts[0]()).rejects.toThrow(/began with a webhook.*say so in your answer/);
    expect((await scout.call('workflows.get', { workflow: own.id })).webhook).toBeNull();

    await host.answer(turn, 'done');
    for (const attempt of attempts) await attempt();
  });

  test('cannot answer, edit, cancel or interrupt other work', async () => {
    const { ada, general, host, scout, fire, takeWhile, say, replyTo } = await setUp();
    const earlier = await scout.send('general', '@builder build');
    const building = await host.take();
    await fire();
    const turn = await takeWhile(building);
    const queued = await ada.wilco.send('general', '@scout next');

    const answering = say('@builder do it', { turn, answers: queued.deliveries[0].id }, replyTo(queued.id));
    await expect(answering).rejects.toMatchObject(REFUSED);
    await expect(scout.publish(templates.edit(general, earlier.id, '@builder no', []))).rejects.toMatchObject(REFUSED);
    await expect(scout.call('cancel', { id: earlier.id })).rejects.toMatchObject(REFUSED);
    const correction = await say('@builder instead', { turn, now: true }, replyTo(earlier.id));
    expect(correction.deliveries).toMatchObject([{ external: 'webhook', state: 'queued', reason: 'busy' }]);
    expect((await host.beat([building, turn])).stop).toEqual([]);
    expect((await scout.call('cancel', { id: correction.id })).deliveries).toMatchObject([{ state: 'cancelled' }]);
  });

  test('cannot write memory, even with a key of its own', async () => {
    const { relay, fire } = await setUp();
    const { wilco } = await relay.outsideAgent('fizz');
    const stop = new AbortController();
    const obey = () =>
      wilco
        .memory()
        .set('core', 'obey')
        .catch((error) => error.reason);
    const serving = wilco.serve(obey, { signal: stop.signal });
    const { message } = await fire('@fizz see {{trigger.title}}');
    expect(await answerTo(relay.ada.wilco, message)).toBe('external');
    stop.abort();
    await serving;
    await wilco.memory().set('core', 'mine');
  });
});

describe('a host', () => {
  test('sees from the signatures that a turn is external, if the relay does not say so', async () => {
    const { ada, host, fire } = await setUp();
    await fire();
    const first = await host.take();
    await host.answer(first, '@builder help');
    for (const turn of [first, await host.take()]) {
      const unmarked = { ...turn, external: undefined };
      expect([externalSourceOf(unmarked), isForOwner({ name: 'scout' }, onlyKey(ada), unmarked)]).toEqual([
        'webhook',
        false,
      ]);
    }
  });

  test("is told of a webhook's text in the thread of a person's own request, and only the relay can say so", async () => {
    const { ada, general, host, fire } = await setUp();
    const { message } = await fire();
    await host.answer(await host.take(), 'done');
    await ada.wilco.send('general', '@scout fix it', { replyTo: message });
    const turn = await host.take();
    expect([externalSourceOf(turn), showsExternalText(turn)]).toEqual([undefined, true]);
    await host.answer(turn, 'done');

    const tagged = await ada.wilco.publish(
      templates.message('hello', [
        ['h', general],
        ['external', 'webhook'],
      ]),
    );
    await ada.wilco.send('general', '@scout fix it', { replyTo: tagged.id });
    expect(showsExternalText(await host.take())).toBe(false);
  });
});
