// The ledger as clients and hosts see it, in a real relay.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { receiptSchema } from '../../src/protocol/delivery-schemas.ts';
import { VERSION_HEADER } from '../../src/protocol/host-operations.ts';
import { verifyEvent } from '../../src/protocol/keys.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { encodeMessageTags } from '../../src/protocol/message-tags.ts';
import * as templates from '../../src/protocol/templates.ts';
import { onBothEngines } from '../support/engines.ts';
import { until } from '../support/until.ts';
import { setUpScout } from './support.ts';

onBothEngines('the ledger in the relay', (engine) => {
  const setUp = (timers = {}) => setUpScout(engine, timers);

  test('each change is a receipt that the relay signs, and `why` lists them', async () => {
    const { relay, host, ada } = await setUp();
    const { id } = await ada.send('general', '@scout hi');
    await host.answer(await host.take(), 'hello');
    const events = [];
    await new Promise((onLive, onError) => {
      const filters = [{ kinds: [Kind.receipt], '#e': [id] }];
      const subscription = ada.subscribe({
        filters,
        afterSeq: 0,
        onEvent: (event) => events.push(event),
        onLive,
        onError,
      });
      onTestFinished(() => subscription.close());
    });

    expect(events.filter((event) => event.pubkey === relay.pubkey && verifyEvent(event))).toHaveLength(3);
    const receipts = events.map(({ content }) => receiptSchema.parse(JSON.parse(content)));
    expect(receipts.map(({ revision, state }) => `${revision} ${state}`)).toEqual([
      '1 queued',
      '2 working',
      '3 answered',
    ]);
    expect((await ada.call('why', { id })).deliveries[0].trace).toEqual(
      receipts.map(({ at, state, reason, attempt, notice }) => ({ at, state, reason, attempt, notice })),
    );
  });

  test('a turn whose heartbeat reply was lost is handed out again, as the same attempt', async () => {
    const { host, ada } = await setUp();
    await ada.send('general', '@scout hi');
    const lost = await host.take();
    expect(await host.take()).toEqual(lost);
    expect((await host.beat([lost])).turns).toEqual([]);
  });

  test('a heartbeat that arrives late does nothing, and another version is told which side to upgrade', async () => {
    const { host, ada } = await setUp();
    await expect(host.beat([], { beat: 1, mode: 'goodbye' })).rejects.toMatchObject({ code: 'conflict' });
    expect((await ada.call('agents.get', { name: 'scout' })).status).toBe('asleep');
    await expect(host.call('heartbeat', {}, { [VERSION_HEADER]: '999' })).rejects.toThrow('Upgrade the relay');
    await expect(host.call('heartbeat', {}, { [VERSION_HEADER]: '0' })).rejects.toThrow('Upgrade the host');
  });

  test('the relay detects a silent host by itself, posts a notice, and notifies the owner and the origin', async () => {
    const { relay, host, ada, statusOf, thread, notices } = await setUp({ lease: 1500, escalate: 300 });
    const bo = await relay.person('bo');
    const sent = await bo.wilco.send('general', '@scout hi');
    const turn = await host.take();
    await until('the lease expires', async () => (await statusOf(sent)) === 'held: offline');
    await until('it escalates', async () => (await ada.call('inbox', {})).escalations.length);

    expect(await notices(sent)).toEqual(expect.arrayContaining(['offline', 'escalated']));
    expect((await thread(sent)).find(({ notice }) => notice === 'offline')?.text).toMatch(
      /@scout is held: scout's host \(laptop\) has been offline.*`wilco up` on laptop/,
    );
    for (const notified of [ada, bo.wilco])
      expect((await notified.call('inbox', {})).escalations).toMatchObject([{ agent: 'scout', count: 1 }]);

    expect(await host.beat([turn])).toMatchObject({ turns: [], stop: [] });
    await host.answer(turn, 'from the same turn');
    expect((await ada.call('inbox', {})).escalations).toEqual([]);
    expect((await ada.call('deliveries', sent)).deliveries).toMatchObject([{ state: 'answered', attempt: 1 }]);
  });

  test('time when the relay was down does not count against a host, but deadlines survive a restart', async () => {
    const lease = 3000;
    const { relay, host, ada, statusOf, notices } = await setUp({ lease });
    const working = await ada.send('general', '@scout first');
    const turn = await host.take();
    const urgent = await ada.send('general', '@scout second', { within: lease / 2 });
    // The downtime is the subject here, and no state shows that it has passed.
    await relay.restart(() => sleep(lease + 200));

    await until(
      'the first sweep has run',
      () => statusOf(urgent),
      (shown) => shown.startsWith('expired'),
    );
    await host.beat([turn]);
    expect([await statusOf(working), await notices(working)]).toEqual(['working', []]);
  });

  test('a repeated finish stores one answer, and a second answer is refused', async () => {
    const { host, ada, thread } = await setUp();
    const sent = await ada.send('general', '@scout hi');
    const turn = await host.take();
    await Promise.all([host.answer(turn, 'once', 'key'), host.answer(turn, 'once', 'key')]);
    await expect(host.answer(turn, 'twice')).rejects.toMatchObject({ code: 'conflict' });
    expect((await thread(sent)).map(({ text }) => text)).toEqual(['@scout hi', 'once']);
  });

  test('an older attempt can post nothing but its answer, which stops the newer one', async () => {
    const { host, ada, scout, relay, statusOf } = await setUp();
    const sent = await ada.send('general', '@scout hi');
    const older = await host.take();
    await host.finish(older, { type: 'released' });
    const newer = await host.take();
    expect([newer.attempt, newer.repeated]).toEqual([2, true]);

    await host.place('builder');
    const stale = templates.message('still here', [['h', relay.general], ...encodeMessageTags({ turn: older })]);
    for (const write of [
      () => scout.publish(stale),
      () => host.answer(older, '@builder help'),
      () => host.finish(older, { type: 'released' }),
    ]) {
      await expect(write()).rejects.toMatchObject({ code: 'conflict' });
    }
    await host.answer(older, 'late, but first');
    expect([await statusOf(sent), (await host.beat([newer])).stop]).toEqual([
      'answered',
      [{ delivery: newer.delivery, attempt: 2 }],
    ]);
  });

  test('what an agent posts during its turn is not its answer, unless its final message has the same text', async () => {
    const { host, ada, scout, statusOf, thread } = await setUp();
    for (const [posted, final, expected] of [
      ['on it', 'Fixed in v2', ['on it', 'Fixed in v2']],
      ['Done', 'Done\n', ['Done']],
    ]) {
      const sent = await ada.send('general', '@scout fix it');
      const turn = await host.take();
      await scout.send('general', posted, { replyTo: sent.id });
      expect(await statusOf(sent)).toBe('working');
      await host.answer(turn, final);
      const replies = (await thread(sent)).slice(1);
      expect(replies.map(({ text }) => text)).toEqual(expected);
      expect((await ada.call('deliveries', sent)).deliveries[0].answer).toBe(replies.at(-1)?.id);
    }
  });

  test('deleting a message cancels its deliveries and stops the turn, whose answer is then refused', async () => {
    const { host, ada } = await setUp();
    const sent = await ada.send('general', '@scout hi');
    const turn = await host.take();
    expect((await ada.delete(sent.id)).deliveries).toMatchObject([{ state: 'cancelled', reason: 'deleted' }]);
    expect((await host.beat([turn])).stop).toHaveLength(1);
    await expect(host.answer(turn, 'too late')).rejects.toMatchObject({ code: 'conflict' });
    await expect(ada.call('retry', sent)).rejects.toThrow('was deleted');
  });

  test('a turn that runs on past its expiry keeps its slot, and its answer counts', async () => {
    const { host, ada, statusOf } = await setUp();
    const sent = await ada.send('general', '@scout slow', { within: 6000 });
    const turn = await host.take();
    await until(
      'it expires',
      () => statusOf(sent),
      (shown) => shown === 'expired',
    );
    await ada.send('general', '@scout next');
    expect(await host.beat([turn])).toMatchObject({ turns: [], stop: [] });
    await host.answer(turn, 'late');
    expect([await statusOf(sent), (await host.take()).request?.text]).toEqual(['answered', '@scout next']);
  });

  test("an ask with no cause tag joins its agent's chain, so nobody reaches an owner-only agent through an open one", async () => {
    const { relay, host, ada, scout } = await setUp();
    await host.place('vault');
    const bo = await relay.person('bo');
    for (const [origin, state] of [
      [bo.wilco, 'declined'],
      [ada, 'queued'],
    ] as const) {
      const sent = await origin.send('general', '@scout ask vault');
      const turn = await host.take();
      expect((await scout.send('general', '@vault open up')).deliveries).toMatchObject([
        { state, cause: turn.delivery },
      ]);
      await origin.call('cancel', sent);
    }
  });

  test('retry and cancel belong to the origin, the sender and the owner; resume not to an agent; ack to the recipient', async () => {
    const { relay, host, ada, scout } = await setUp({ budget: 0 });
    await host.place('builder', { respondTo: 'anyone' });
    const [bo, cy] = [(await relay.person('bo')).wilco, (await relay.person('cy')).wilco];
    await bo.send('general', '@scout go');
    await host.take();
    const ask = await scout.send('general', '@builder help');
    expect(ask.deliveries).toMatchObject([{ state: 'held', reason: 'budget', origin: 'bo' }]);

    for (const [who, verb] of [
      [cy, 'cancel'],
      [cy, 'retry'],
      [cy, 'resume'],
      [scout, 'resume'],
      [ada, 'ack'],
    ] as const) {
      await expect(who.call(verb, ask)).rejects.toMatchObject({ code: 'auth_error' });
    }
    await expect(scout.call('retry', ask)).rejects.toThrow('wilco resume');
    for (const [who, verb, state] of [
      [bo, 'resume', 'queued'],
      [scout, 'cancel', 'cancelled'],
      [ada, 'retry', 'queued'],
    ] as const) {
      expect((await who.call(verb, ask)).deliveries[0].state).toBe(state);
    }
  });

  test('a person who mentions nobody asks the agent they reply to, else the one at work, else the last to answer', async () => {
    const { host, ada } = await setUp();
    await host.place('builder');
    const asked = async (replyTo: string, options = {}) =>
      (await ada.call('draft', { channel: 'general', text: 'and?', replyTo, ...options })).recipients.map(
        ({ name }) => name,
      );
    const root = await ada.send('general', 'a thread');
    expect(await asked(root.id)).toEqual([]);

    const first = await ada.send('general', '@scout hi', { replyTo: root.id });
    await host.answer(await host.take(), 'hello');
    expect(await asked(root.id)).toEqual(['scout']);
    await ada.send('general', '@builder hi', { replyTo: root.id });
    await host.take();
    const { answer } = (await ada.call('deliveries', first)).deliveries[0];
    expect([await asked(root.id), await asked(answer), await asked(answer, { aside: true })]).toEqual([
      ['builder'],
      ['scout'],
      [],
    ]);
    expect((await ada.send('general', 'thanks', { replyTo: answer, aside: true })).deliveries).toEqual([]);
  });

  test("a turn's context omits later messages and edits, but its request has the current text", async () => {
    const { host, ada } = await setUp();
    const root = await ada.send('general', 'the code is 7');
    const ask = await ada.send('general', '@scout waht is it?', { replyTo: root.id });
    await ada.send('general', 'said later', { replyTo: root.id, aside: true });
    await ada.edit(root.id, 'the code is 8');
    await ada.edit(ask.id, '@scout what is it?');
    const { context, request } = await host.take();
    expect([context.map(({ text }) => text), request?.text]).toEqual([['the code is 7'], '@scout what is it?']);
  });

  test("a person's mention is acked once seen; a question stays until the reply, which is the asker's result", async () => {
    const { host, ada, scout, statusOf } = await setUp();
    const sent = await ada.send('general', '@scout deploy');
    const turn = await host.take();
    const plain = await scout.send('general', '@ada starting');
    const question = await scout.send('general', '@ada which region?', { replyTo: sent.id, question: true });
    await host.finish(turn, { type: 'final', events: [] });
    await ada.call('seen', { messages: [plain.id, question.id] });
    expect(await Promise.all([plain, question, sent].map(statusOf))).toEqual(['acked', 'queued', 'held: delegated']);

    const reply = await ada.send('general', 'eu-west', { replyTo: question.id });
    expect(reply.deliveries).toMatchObject([{ to: 'scout', purpose: 'result' }]);
    expect(await host.take()).toMatchObject({
      request: { id: sent.id },
      results: [{ from: 'ada', state: 'answered', answer: 'eu-west' }],
    });
  });

  test('in a Solo chat, a question is answered without replying to it', async () => {
    const { ada, scout, statusOf } = await setUp();
    const solo = await scout.createChannel('solo', { solo: true });
    const question = await scout.send(solo.id, '@ada which region?', { question: true });
    expect((await ada.send(solo.id, 'eu-west')).deliveries).toMatchObject([{ to: 'scout', purpose: 'result' }]);
    expect(await statusOf(question)).toBe('answered');
  });

  test('a follow-up to a mention that still waits is for the same agent', async () => {
    const { host, ada } = await setUp();
    await host.beat([], { mode: 'goodbye' });
    const root = await ada.send('general', 'a thread');
    const ask = await ada.send('general', '@scout do X', { replyTo: root.id });
    for (const replyTo of [ask.id, root.id]) {
      expect((await ada.send('general', 'also Y', { replyTo })).deliveries).toMatchObject([
        { to: 'scout', reason: 'offline' },
      ]);
    }
  });

  test('an edit that removes a mention cancels work that has not started, and one that restores it asks again', async () => {
    const { host, ada, statusOf } = await setUp();
    const sent = await ada.send('general', '@scout remove it');
    await ada.edit(sent.id, 'never mind');
    expect([await statusOf(sent), (await host.beat()).turns]).toEqual(['cancelled: unmentioned', []]);
    await ada.edit(sent.id, '@scout do remove it');
    await host.take();
    await ada.edit(sent.id, 'too late');
    expect(await statusOf(sent)).toBe('working');
  });

  test("a mention in an agent's final message that reaches nobody gets a notice in the thread, unless it is just a word", async () => {
    const { relay, host, ada } = await setUp();
    await Promise.all([host.place('builder'), relay.person('bo')]);
    const noticesAfter = async (channel: string, final: string) => {
      const { id } = await ada.send(channel, '@scout go');
      await host.answer(await host.take(), final);
      return (await ada.call('messages.list', { channel, thread: id })).messages.flatMap(({ notice, text }) =>
        notice ? [text] : [],
      );
    };
    expect(await noticesAfter('general', '@biulder build it')).toEqual([
      expect.stringContaining('Did you mean @builder?'),
    ]);
    expect(await noticesAfter('@scout', '@bo please approve')).toEqual([
      expect.stringContaining('@bo is not in this conversation'),
    ]);
    expect(await noticesAfter('general', 'Mark it @deprecated')).toEqual([]);
  });

  test('a delegated delivery names what is stuck below it, and its last turn gets even a result whose own turn failed', async () => {
    const { host, ada, scout } = await setUp({ budget: 1 });
    await Promise.all([host.place('one'), host.place('two')]);
    const sent = await ada.send('general', '@scout go');
    await host.answer(await host.take(), '@one @two help');
    const { stuckOn } = (await ada.call('deliveries', sent)).deliveries[0].circumstances;
    expect(stuckOn).toMatchObject({ to: 'two', reason: 'budget' });
    expect((await ada.call('inbox', {})).deliveries).toEqual([]);

    await host.answer(await host.take(), 'AAA');
    await host.finish(await host.take(), { type: 'error', detail: 'boom', retry: false });
    await ada.call('resume', stuckOn);
    await host.answer(await host.take(), 'BBB');
    expect(await host.take()).toMatchObject({
      agent: scout.pubkey,
      results: [{ answer: 'BBB' }],
      earlierResults: [{ answer: 'AAA' }],
    });
  });

  test('a turn that is handed out again still lists a newer answer as awaited, and leaves it for the next turn', async () => {
    const { host, ada, statusOf } = await setUp();
    await Promise.all([host.place('one'), host.place('two')]);
    const sent = await ada.send('general', '@scout go');
    await host.answer(await host.take(), '@one @two help');
    const [first, second] = (await host.beat()).turns;
    await host.answer(first, 'AAA');
    const [lost] = (await host.beat([second])).turns;
    await host.answer(second, 'BBB');

    const again = await host.take();
    expect(again).toMatchObject({ results: [{ answer: 'AAA' }], waitsFor: lost.waitsFor });
    expect(again.waitsFor).toHaveLength(1);
    await host.answer(again, 'half of it');
    expect(await statusOf(sent)).toBe('held: delegated');
    expect(await host.take()).toMatchObject({ results: [{ answer: 'BBB' }], waitsFor: [] });
  });

  test("a runtime's error text is shown only to the owner", async () => {
    const { relay, host, ada, thread } = await setUp();
    const bo = (await relay.person('bo')).wilco;
    const sent = await bo.send('general', '@scout hi');
    await host.finish(await host.take(), { type: 'error', detail: 'token sk-123 rejected', retry: false });
    const seenBy = async (who) =>
      JSON.stringify([await who.call('why', sent), await who.call('agents.list', {}), await thread(sent)]);
    expect(await seenBy(ada)).toContain('sk-123');
    expect(await seenBy(bo)).not.toContain('sk-123');
  });

  test('open work for a removed agent fails as left, and `sent` counts it separately', async () => {
    const { ada, statusOf, notices } = await setUp();
    const sent = await ada.send('general', '@scout hi');
    await ada.call('agents.remove', { name: 'scout' });
    expect([await statusOf(sent), await notices(sent)]).toEqual(['failed: left', ['failed']]);
    expect(await ada.call('sent', {})).toMatchObject({ pending: 0, left: 1 });
  });
});
