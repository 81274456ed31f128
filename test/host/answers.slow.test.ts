import { expect, test } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { limits } from '../../src/protocol/limits.ts';
import { encodeMessageTags } from '../../src/protocol/message-tags.ts';
import { addToChannel, message, removeFromChannel } from '../../src/protocol/templates.ts';
import { addScripted } from '../agents/scripted.ts';
import { onBothEngines } from '../support/engines.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, startWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { startHostBehindProxy } from './proxy.ts';
import { answersOf, noticesOf, outboxOf, textsBy } from './threads.ts';

onBothEngines('answers', (engine) => {
  const workspace = sharedWorkspace({ engine });

  test('the final text is posted, signed by the agent, and is what answers the delivery', async () => {
    const { ada } = workspace;
    const { pubkey } = await addScripted(ada, 'a1', [[{ say: '42' }]]);
    const { id } = await ada.client.send('general', '@a1 look');
    const { answer } = await untilDelivery(ada.client, id, { state: 'answered' });
    expect(await threadOf(ada.client, id)).toMatchObject([{ id }, { id: answer, pubkey, text: '42', replyTo: id }]);
  });

  test('narration and thoughts are not posted', async () => {
    const { ada } = workspace;
    await addScripted(ada, 'a2', [
      [{ say: 'Checking the log' }, { tool: 'tail' }, { think: 'hm' }, { say: 'Disk is full' }],
    ]);
    expect(await answersOf(ada, (await ada.client.send('general', '@a2 look')).id, 'a2')).toEqual(['Disk is full']);
  });

  test('a post in mid-turn is not the answer, and the same text is not posted twice', async () => {
    const { ada, url } = workspace;
    const agent = await addScripted(ada, 'a3', [
      [{ wait: 'on it' }, { say: 'Fixed in v2' }],
      [{ wait: 'Done' }, { say: 'Done' }],
    ]);
    const asAgent = connect({ url, key: agent.agent.key.exportNsec(), authTag: agent.agent.authTag });
    const postInTurn = async (text: string) => {
      const { id } = await ada.client.send('general', '@a3 fix it');
      const { id: delivery, attempt } = await untilDelivery(ada.client, id, { state: 'working' });
      const { tags } = await asAgent.call('draft', { channel: 'general', text, replyTo: id });
      await asAgent.publish(message(text, [...tags, ...encodeMessageTags({ turn: { delivery, attempt } })]));
      agent.open(text);
      return answersOf(ada, id, 'a3');
    };
    expect(await postInTurn('on it')).toEqual(['on it', 'Fixed in v2']);
    expect(await postInTurn('Done')).toEqual(['Done']);
  });

  test('a refused answer is kept for the owner, and `retry` posts it with no new turn', async () => {
    const { ada } = workspace;
    const agent = await addScripted(ada, 'r1', [[{ wait: 'go' }, { say: 'An hour of work' }]]);
    const channel = await ada.client.createChannel('secret', { private: true, members: [agent.pubkey] });
    const { id } = await ada.client.send(channel.id, '@r1 look');
    await agent.turn(1);
    await ada.client.publish(removeFromChannel(channel.id, agent.pubkey));
    agent.open('go');
    await untilDelivery(ada.client, id, { state: 'failed', reason: 'publish_refused' });
    expect(await textsBy(ada, id, 'r1')).toEqual([]);
    expect((await noticesOf(ada, id)).at(-1)?.text).toContain('refused');
    expect((await ada.run(['why', id])).stdout).toMatch(/refused.*An hour of work/s);

    await ada.client.publish(addToChannel(channel.id, agent.pubkey));
    await ada.client.call('retry', { id });
    expect(await answersOf(ada, id, 'r1')).toEqual(['An hour of work']);
    expect(agent.turns).toHaveLength(1);
  });

  test('an answer of three times the size limit arrives complete', async () => {
    const { ada } = workspace;
    const lines = Array.from(
      { length: (3 * limits.contentBytes) / 16 },
      (_, n) => `🦉 line ${String(n).padStart(5, '0')}`,
    );
    await addScripted(ada, 'r3', [[{ say: lines.join('\n') }]], { type: 'exec' });
    const { answer } = await ada.wilco('ask', 'r3', 'look');
    expect(answer.text.split('\n')).toEqual(lines);
  });

  test("a session holds one thread, and a follow-up has its root's context even after a sleep", async () => {
    const { ada, addPerson } = workspace;
    const bo = await addPerson('bo');
    const agent = await addScripted(ada, 'b1', [[{ say: 'Heard: ' }, { recall: 'code is \\d' }]], {
      respondTo: 'anyone',
      env: { SCRIPTED_RESUMES: 'none' },
    });
    const root = await ada.client.send('general', '@b1 the code is 7');
    const followUp = async () =>
      answersOf(ada, (await ada.client.send('general', '@b1 again?', { replyTo: root.id })).id, 'b1');
    await answersOf(ada, root.id, 'b1');
    expect(await answersOf(bo, (await bo.client.send('general', '@b1 lunch?')).id, 'b1')).toEqual(['Heard:']);
    await followUp();
    await ada.wilco('agents', 'sleep', 'b1');
    expect(await followUp()).toEqual(Array(3).fill('Heard: code is 7'));

    const [first, lunch, live, fresh] = agent.turns;
    expect([lunch, live, fresh].map(({ session }) => session === first.session)).toEqual([false, true, false]);
    expect(live.prompt).not.toContain('code is 7');
  });

  test("an answer to another person's DM goes to a Solo chat with the owner, and the DM points there", async () => {
    const { ada, addPerson } = workspace;
    const cy = await addPerson('cy');
    await addScripted(ada, 'open', [[{ say: '42' }]], { respondTo: 'anyone' });
    const { id, answer } = await cy.wilco('ask', 'open', 'look');
    expect(answer.text).toBe('42');
    const { type, members } = await ada.client.channel(answer.channel);
    expect({ type, members: members.toSorted() }).toEqual({ type: 'solo', members: ['ada', 'cy', 'open'] });
    expect(await textsBy(cy, id, 'open')).toEqual([]);
    expect(await noticesOf(cy, id)).toHaveLength(1);
  });
});

onBothEngines('a rate limit', (engine) => {
  test('the answer is tried again until it is posted, with no new turn', async () => {
    const { ada } = await startWorkspace({ engine, run: 'relay' });
    const scout = await addScripted(ada, 'scout', [[{ say: '42' }]]);
    const refusal = { error: 'rate_limited', message: 'too many writes', retryable: true, retryInMs: 300 };
    let finishes = 0;
    await startHostBehindProxy(ada, ({ path }, pass) =>
      path === '/internal/finish' && ++finishes <= 3 ? { status: 429, body: JSON.stringify(refusal) } : pass(),
    );
    expect(await answersOf(ada, (await ada.client.send('general', '@scout look')).id)).toEqual(['42']);
    await until('the outbox is empty', () => outboxOf(ada).length === 0);
    expect([finishes, scout.turns.length]).toEqual([4, 1]);
  });
});
