// The relay's side of a question, with a host that the test drives.
import { expect, test } from 'vitest';
import { answerTemplate, decisionTemplate } from '../../src/protocol/control.ts';
import { explain } from '../../src/protocol/explain.ts';
import { randomHex } from '../../src/protocol/keys.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { startReceiver } from '../support/receiver.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { colour } from './support.ts';

const RED = { question_0: 'Red' };

onBothEngines("a runtime's question", (engine) => {
  /** bo has asked ada's scout, and cy only reads the channel. */
  async function scene(timers = {}, channel = 'general') {
    const relay = await relayOn(engine, { timers });
    const [ada, bo, cy] = [relay.ada.wilco, (await relay.person('bo')).wilco, (await relay.person('cy')).wilco];
    const host = await createManualHost(relay);
    const scout = await host.place('scout', { respondTo: 'anyone' });
    const { id: message } = await bo.send(channel, '@scout paint it');
    const { delivery, attempt } = await host.take();
    const asked = { id: randomHex(32), question: { ...colour, text: 'Which colour?\0\ud800' } };
    const report = (more = {}) =>
      host.beat([], {
        turns: [{ delivery, attempt, quietMs: 0, tool: null, approvals: [], questions: [asked] }],
        ...more,
      });
    const answer = (who, given, shown = asked.question) =>
      who.publish(answerTemplate(scout.pubkey, { ...shown, id: asked.id }, given));
    return { relay, ada, bo, cy, scout, message, asked, report, answer };
  }

  test('is shown only to the owner and the asker; the others see whom the agent waits for', async () => {
    const { ada, bo, cy, message, asked, report } = await scene();
    await report();
    const listed = [{ id: asked.id, agent: 'scout', message, ...JSON.parse(JSON.stringify(asked.question)) }];
    expect(await ada.call('questions.list', {})).toMatchObject(listed);
    expect((await bo.call('needs', {})).runtimeQuestions).toMatchObject(listed);
    expect(await ada.call('approvals.list', {})).toEqual([]);
    await expect(cy.call('questions.get', { id: asked.id })).rejects.toMatchObject({ code: 'not_found' });

    const seen = await Promise.all([cy.call('why', { id: message }), cy.call('needs', {}), cy.call('inbox', {})]);
    expect(JSON.stringify(seen)).not.toContain('colour');
    const clock = { now: 0, format: String };
    expect(explain(seen[0].deliveries[0], clock).cause).toBe('scout is waiting for an answer from bo or ada');
    const [own] = (await bo.call('why', { id: message })).deliveries;
    expect(explain(own, clock)).toMatchObject({ cause: 'scout is waiting for your answer' });
  });

  test('is only for the owner in a DM where the agent may not post', async () => {
    const { ada, bo, report, answer } = await scene({}, '@scout');
    await report();
    expect(await bo.call('questions.list', {})).toEqual([]);
    expect(await ada.call('questions.list', {})).toHaveLength(1);
    await expect(answer(bo, RED)).rejects.toThrow('only ada can answer');
  });

  test('outlasts a restart of the relay', async () => {
    const { relay, bo, report } = await scene();
    await report();
    const before = await bo.call('questions.list', {});
    await relay.restart();
    await report();
    expect([before.length, await bo.call('questions.list', {})]).toEqual([1, before]);
  });

  test('takes the first answer that fits, from someone who may give it', async () => {
    const { ada, bo, cy, scout, asked, report, answer } = await scene();
    await report();
    await expect(answer(cy, RED)).rejects.toThrow('only bo and ada can answer');
    await expect(answer(scout, RED)).rejects.toThrow('only bo and ada can answer');
    await expect(answer(bo, { question_0: 'Green' })).rejects.toThrow('one of its options');
    await expect(answer(bo, RED, colour)).rejects.toThrow('not the one that the agent asked');
    const approval = decisionTemplate(scout.pubkey, 'approve', { id: asked.id, command: '' }, false);
    await expect(ada.publish(approval)).rejects.toMatchObject({ code: 'conflict' });

    const first = await answer(bo, RED);
    await expect(answer(ada, null)).rejects.toThrow('already answered');
    expect((await report()).commands).toMatchObject([{ action: 'answer', event: { id: first.id } }]);
    expect(await bo.call('questions.list', {})).toEqual([]);

    await report({ commandsDone: [{ id: first.id, error: 'The host refused the answer.' }] });
    expect(await bo.call('questions.list', {})).toHaveLength(1);
  });

  test('is pushed to the owner and the asker', async () => {
    const { ada, bo, report } = await scene({ retryPause: 50 });
    const receiver = await startReceiver();
    await ada.call('notifiers.allow', { url: receiver.url });
    for (const person of [ada, bo]) await person.call('notifiers.add', { kind: 'webhook', url: receiver.url });
    await report();
    const push = { type: 'question', line: '@scout is waiting for your answer. Run `wilco questions`.', text: null };
    expect(await receiver.untilPushes(2)).toMatchObject([push, push]);
  });

  test('is skipped when nobody answers in time, and the host and the thread are told', async () => {
    const { bo, cy, message, asked, report, answer } = await scene({ approval: 100 });
    await until('the host is told', async () => (await report()).denied.includes(asked.id));
    await expect(answer(bo, RED)).rejects.toMatchObject({ code: 'conflict' });
    const [{ trace }] = (await cy.call('why', { id: message })).deliveries;
    expect(trace.flatMap(({ notice }) => notice ?? []).slice(-2)).toEqual(['question', 'unanswered']);
  });
});
