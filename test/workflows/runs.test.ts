import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { remove, run, save } from '../../src/client/workflows.ts';
import { randomUuid } from '../../src/protocol/keys.ts';
import * as templates from '../../src/protocol/templates.ts';
import { DAY, HOUR } from '../../src/protocol/time.ts';
import { runWorkflow, saveWorkflow } from '../../src/protocol/workflows.ts';
import { startRelay } from '../../src/relay/relay.ts';
import { Store } from '../../src/store/store.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { startReceiver } from '../support/receiver.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { event, post, sharedRelay, Wire } from '../support/wire.ts';
import { callHook, create, source, untilRuns } from './support.ts';

const WEBHOOK = { on: 'webhook' };
const textsIn = async ({ wilco }, channel: string) =>
  (await wilco.call('messages.list', { channel })).messages.map(({ text }) => text);

onBothEngines('runs', (engine) => {
  test('a delayed run survives a restart, a missed schedule runs once, and no node repeats a step', async () => {
    const relay = await relayOn(engine);
    const { ada, database, pubkey } = relay;
    const slow = await create(
      ada,
      'general',
      WEBHOOK,
      'before {{trigger.n}}',
      { action: 'delay', duration: '1h' },
      'after {{trigger.n}}',
    );
    const hourly = await create(ada, 'general', { on: 'schedule', interval: '1h' }, 'tick');
    const calls = await Promise.all([1, 2, 3, 1].map((n) => callHook(slow, { n }, { 'idempotency-key': `k${n}` })));
    expect(calls[3]).toEqual({ code: 202, run_id: calls[0].run_id, workflow_id: slow.id, status: 'pending' });
    const runs = () => ada.wilco.call('workflows.runs', { workflow: slow.id });
    await until('all wait', runs, (all) => all.every(({ state }) => state === 'waiting'));

    // Three days pass while the relay is down. On PostgreSQL two more nodes then start with it.
    let others = Promise.resolve([]);
    await relay.restart(async () => {
      const store = await Store.open({
        database,
        workspace: pubkey,
        sign: null,
        onCommit: () => null,
        onError: console.error,
      });
      await store.write(({ workflows, runs }) => {
        for (const it of workflows.where('state', 'saved'))
          if (it.dueAt) workflows.put({ ...it, dueAt: it.dueAt - 3 * DAY });
        for (const it of runs.where('under_way_in', slow.id)) runs.put({ ...it, dueAt: it.dueAt - 3 * DAY });
      });
      await store.close();
      others = Promise.all(engine === sqlite ? [] : [startRelay(relay.options), startRelay(relay.options)]);
    });
    await Promise.all([untilRuns(ada.wilco, slow, 3), untilRuns(ada.wilco, hourly)]);
    for (const other of await others) await other.close();
    await ada.wilco.send('general', 'end');

    const expected = ['after 1', 'after 2', 'after 3', 'before 1', 'before 2', 'before 3', 'end', 'tick'];
    expect((await textsIn(ada, 'general')).sort()).toEqual(expected);
    expect((await ada.wilco.call('workflows.get', { workflow: hourly.id })).nextAt).toBeGreaterThan(
      Date.now() + HOUR / 2,
    );
  });
});

describe('a workflow', () => {
  const relay = sharedRelay(sqlite, { timers: { retryPause: 50 } });
  let count = 0;
  const setUp = async (options = {}) => {
    const bo = await relay.person(`bo${++count}`);
    const { id } = await relay.ada.wilco.createChannel(`c${count}`, { members: [bo.pubkey], ...options });
    return { ada: relay.ada, bo, channel: id };
  };

  test("replies, reacts and sets the topic as its author, in Buzz's form, and triggers no workflow", async () => {
    const { ada, bo, channel } = await setUp();
    const flow = await create(
      ada,
      channel,
      { on: 'message_posted', filter: 'str_contains(trigger_text, "P1")' },
      { text: `@${bo.name} {{trigger.author}} says {{trigger.text}}`, reply_in_thread: true },
      { action: 'add_reaction', emoji: '👀' },
      { action: 'set_channel_topic', topic: 'Now: {{trigger.text}}' },
      { text: 'never', if: 'trigger.author == "ada"' },
    );
    await bo.wilco.send(channel, 'all is well');
    const { id } = await bo.wilco.send(channel, 'P1\ndown');
    const [{ state, messages }, ...others] = await untilRuns(ada.wilco, flow);
    expect([state, messages.length, others]).toEqual(['done', 1, []]);
    expect(await bo.wilco.call('messages.get', { id: messages[0] })).toMatchObject({
      from: 'ada',
      workflow: flow.name,
      replyTo: id,
      notice: null,
      text: `@${bo.name} ${bo.name} says P1\ndown`,
    });
    expect((await bo.wilco.call('posts.list', { channel })).posts.at(-1)).toMatchObject({
      reactions: [{ emoji: '👀', from: ['ada'] }],
      replies: { count: 1, notices: 0, from: ['ada'] },
    });
    expect((await ada.wilco.channel(channel)).topic).toBe('Now: P1 down');

    const query = async (filter) => (await post(`${relay.url}/query`, bo, [{ '#h': [channel], ...filter }])).body;
    expect(await query({ kinds: [7] })).toMatchObject([{ content: '👀' }]);
    expect(await query({ kinds: [9], '#p': [ada.pubkey] })).toEqual([]);
    const [{ pubkey, tags }] = await query({ kinds: [9], '#p': [bo.pubkey] });
    expect([pubkey, tags[0]]).toEqual([relay.pubkey, ['p', ada.pubkey, '', 'owner']]);
    expect(tags).toContainEqual(['buzz:workflow-mention', bo.pubkey]);

    await expect(bo.wilco.delete(messages[0])).rejects.toThrow(/not deletable/);
    await ada.wilco.delete(messages[0]);
  });

  test('is triggered by one emoji; deleting the message, or switching it off, ends a run that waits', async () => {
    const { ada, bo, channel } = await setUp();
    const flow = await create(
      ada,
      channel,
      { on: 'reaction_added', emoji: '❤️' },
      { action: 'delay', duration: '1h' },
      'late',
    );
    const { id } = await bo.wilco.send(channel, 'look');
    for (const emoji of ['👍', '❤']) await bo.wilco.publish(templates.reaction(id, emoji));
    await bo.wilco.delete(id);
    expect(await untilRuns(ada.wilco, flow)).toMatchObject([{ trigger: 'reaction_added', state: 'cancelled' }]);

    expect((await run(ada.wilco, flow)).state).toBe('waiting');
    await save(ada.wilco, channel, flow.source.replace('{', '{"enabled":false,'));
    expect((await untilRuns(ada.wilco, flow, 2))[0].error).toMatch(/switched off/);

    const deletion = event(5, [['a', `30620:${ada.pubkey}:${flow.id}`]]);
    await expect(bo.wilco.publish(deletion)).rejects.toThrow(/not deletable/);
    await ada.wilco.publish(deletion);
    expect(await ada.wilco.call('workflows.list', { channel })).toEqual([]);
  });

  test("has a webhook that accepts its secret or GitHub's signature, and keeps that secret when it is replaced", async () => {
    const { ada, bo, channel } = await setUp();
    const text = source({ on: 'webhook', filter: 'trigger.ok != "true"' }, 'got {{trigger.a.b}}');
    const [wire, id] = [await Wire.as(relay.url, ada), randomUuid()];
    const reply = JSON.parse((await wire.try(saveWorkflow(id, channel, text))).text.replace('response:', ''));
    const flow = await save(ada.wilco, channel, text.replace('got', 'took'));
    expect(reply).toEqual({ workflow_id: flow.id, webhook_secret: flow.webhook.secret });
    expect((await bo.wilco.call('workflows.get', { workflow: id })).webhook).toBeNull();
    await expect(bo.wilco.publish(saveWorkflow(id, channel, text))).rejects.toThrow(/only its author/);
    await expect(bo.wilco.publish(runWorkflow(id))).rejects.toThrow(/only a workflow's author/);

    const body = JSON.stringify({ a: { b: `@${bo.name}` } });
    const signedWith = (secret: string) => ({
      'x-webhook-secret': '',
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    });
    expect((await callHook(flow, body, { 'x-webhook-secret': 'wrong' })).code).toBe(401);
    expect((await callHook(flow, body, signedWith('wrong'))).code).toBe(401);
    expect((await callHook(flow, '[1]')).code).toBe(400);
    expect(await callHook(flow, { ok: true })).toMatchObject({ code: 202, run_id: null, status: 'skipped' });
    expect((await callHook(flow, body, signedWith(flow.webhook.secret))).status).toBe('pending');
    await untilRuns(ada.wilco, flow);
    expect(await textsIn(ada, channel)).toEqual([`took @${bo.name}`]);
    expect((await bo.wilco.call('inbox', {})).deliveries).toEqual([]);

    await remove(ada.wilco, flow);
    expect((await callHook(flow)).code).toBe(404);
  });

  test('acts with the rights that its author has when it runs, and a failure is shown to them once', async () => {
    const { ada, bo, channel } = await setUp({ private: true });
    const receiver = await startReceiver();
    await ada.wilco.call('notifiers.allow', { url: receiver.url });
    await bo.wilco.call('notifiers.add', { kind: 'webhook', url: receiver.url });
    const flow = await create(bo, 'general', WEBHOOK, { text: 'hi', channel });
    const watcher = await create(
      bo,
      channel,
      { on: 'message_posted' },
      { text: '{{trigger.text}}', channel: 'general' },
    );
    expect((await run(bo.wilco, flow)).state).toBe('done');

    await ada.wilco.publish(templates.removeFromChannel(channel, bo.pubkey));
    await ada.wilco.send(channel, 'a secret');
    expect(await bo.wilco.call('workflows.runs', { workflow: watcher.id })).toEqual([]);
    for (const _ of [1, 2])
      expect(await run(bo.wilco, flow)).toMatchObject({ state: 'failed', error: expect.stringMatching(/^step s0: /) });
    const { messages } = await bo.wilco.call('messages.list', { channel: 'general' });
    expect(messages).toMatchObject([{ notice: 'workflow_failed' }]);
    expect((await bo.wilco.call('inbox', {})).workflows).toMatchObject([{ id: flow.id }]);
    expect(await receiver.untilPushes(1)).toMatchObject([{ type: 'workflow', count: 1 }]);
  });

  test('fails, and is switched off, when its webhook is called after its author has lost its channel', async () => {
    const { ada, bo, channel } = await setUp({ private: true });
    const flow = await create(bo, channel, WEBHOOK, { text: 'elsewhere', channel: 'general' });
    await ada.wilco.publish(templates.removeFromChannel(channel, bo.pubkey));
    expect((await callHook(flow)).code).toBe(202);
    expect(await untilRuns(bo.wilco, flow)).toMatchObject([{ state: 'failed', messages: [] }]);
    expect((await bo.wilco.call('inbox', {})).workflows).toMatchObject([{ id: flow.id, enabled: false }]);
    expect((await callHook(flow)).code).toBe(409);
  });

  test('refuses a body that is nested too deeply to be put into a text', async () => {
    const { ada, channel } = await setUp();
    const flow = await create(ada, channel, WEBHOOK, '{{trigger.a}}');
    const body = `{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}`;
    expect(await callHook(flow, body)).toMatchObject({ code: 400, message: expect.stringMatching(/levels deep/) });
    await expect(ada.wilco.publish(runWorkflow(flow.id, body))).rejects.toThrow(/levels deep/);
  });

  test('posts a notice in the thread when a name in its text reaches nobody', async () => {
    const { ada, channel } = await setUp();
    const { messages } = await run(ada.wilco, await create(ada, channel, WEBHOOK, '@watchman look'));
    expect((await ada.wilco.call('messages.list', { channel })).messages).toMatchObject([
      { id: messages[0] },
      { notice: 'unreached', thread: messages[0], text: expect.stringContaining('Nobody here is called @watchman') },
    ]);
  });

  test('that reacts to its message can be tried by hand', async () => {
    const { ada, channel } = await setUp();
    const flow = await create(ada, channel, { on: 'message_posted' }, { action: 'add_reaction', emoji: '👀' }, 'seen');
    expect(await run(ada.wilco, flow)).toMatchObject({ state: 'done', messages: [expect.any(String)] });
  });

  test('warns on saving about a name that reaches nobody', async () => {
    const { ada, channel } = await setUp();
    const { warnings } = await create(ada, channel, WEBHOOK, '@adda look', { text: 'hi', channel: 'nowhere' });
    expect(warnings).toEqual([
      expect.stringMatching(/Did you mean @ada/),
      expect.stringMatching(/no channel named "nowhere"/),
    ]);
  });
});
