import { beforeAll, describe, expect, test } from 'vitest';
import type { Machine } from '../support/machine.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { addEcho, addGated } from './agents.ts';

const workspace = sharedWorkspace();
let ada: Machine;
let bo: Machine;

beforeAll(async () => {
  ada = workspace.ada;
  bo = await workspace.addPerson('bo');
  await addEcho(ada, 'scout');
});

const hex = expect.stringMatching(/^[0-9a-f]{64}$/);

describe('ask', () => {
  test('prints the answer alone, and its progress on standard error', async () => {
    const { code, stdout, stderr } = await ada.run(['ask', '@Scout', 'how', 'are', 'you?']);
    expect([code, stdout]).toEqual([0, 're: how are you?\n']);
    expect(stderr).not.toContain('re: how');
  });

  test('continues an earlier thread with --reply-to', async () => {
    const first = await workspace.ada.wilco('ask', 'scout', 'one');
    const { answer } = await workspace.ada.wilco('ask', 'scout', 'two', '--reply-to', first.answer.id.slice(0, 8));
    expect(answer).toMatchObject({ thread: first.id, text: expect.stringContaining('two') });
  });

  test('with --json prints the deliveries and the answer', async () => {
    const { id, deliveries, answer } = (await ada.run(['ask', 'scout', '-', '--json'], { input: 'piped\n' })).json;
    expect(deliveries).toMatchObject([
      { id: hex, message: id, to: 'scout', purpose: 'ask', state: 'answered', reason: null, attempt: 1 },
    ]);
    const channel = (await ada.client.channel('@scout')).id;
    expect(answer).toMatchObject({ id: hex, channel, thread: id, from: 'scout', text: 're: piped', notice: null });
    expect(answer.at).toBeGreaterThan(0);
  });

  test.each(['> quoted', '```\ncode\n```'])('in a channel, reaches the agent with a text like %j', async (text) => {
    const { answer } = await ada.wilco('ask', 'scout', '--channel', '#general', text);
    expect(answer.text).toBe(`re: scout\n\n${text}`);
  });

  test('exits 7 at its timeout, and wait can then keep waiting', async () => {
    const release = await addGated(ada, 'slow');
    const { code, json, stderr } = await ada.run(['ask', 'slow', 'hi', '--timeout', '200ms', '--json']);
    expect([code, json.answer]).toEqual([7, null]);
    expect(stderr).toContain(`wilco wait ${json.id.slice(0, 8)}`);
    expect((await ada.run(['wait', json.id, '--timeout', '100ms'])).code).toBe(7);

    const waiting = ada.spawn(['wait', json.id, '--timeout', '100d']);
    await until('wait shows progress', () => waiting.stderr);
    release();
    expect(await waiting.exited).toBe(0);
    expect(waiting.stdout).toMatch(/^@slow {2}answered in [\d.]+ s\n {2}re: hi\n$/);
  });

  test('exits 6 when the runtime fails, and retry reopens it', async () => {
    await ada.wilco(
      'agents',
      'add',
      'picky',
      '--exec',
      '[ -e tried ] && echo fine || { touch tried; echo no disk >&2; exit 3; }',
    );
    const { code, json, stderr } = await ada.run(['ask', 'picky', 'go', '--json']);
    expect([code, json.deliveries[0].state]).toEqual([6, 'failed']);
    expect(stderr).toContain('no disk');
    expect((await ada.run(['wait', json.id])).code).toBe(6);

    expect(await ada.wilco('retry', json.id)).toMatchObject({ id: json.id, deliveries: [{ to: 'picky' }] });
    expect((await ada.wilco('wait', json.id)).deliveries).toMatchObject([{ state: 'answered' }]);
  });

  test('of a person stays in their inbox when read, until they reply', async () => {
    const asking = ada.spawn(['ask', 'bo', 'lunch?']);
    const [{ message }] = (
      await until(
        'bo is asked',
        () => bo.client.call('inbox', {}),
        (it) => it.deliveries[0],
      )
    ).deliveries;
    await bo.wilco('read', '@ada');
    expect((await bo.wilco('inbox')).deliveries).toMatchObject([{ from: 'ada', to: 'bo', text: 'lunch?' }]);
    expect((await bo.run(['inbox'])).stdout).toMatch(new RegExp(`${message.slice(0, 8)} {2}ada.*\n {2}lunch\\?`));

    await bo.wilco('send', '@ada', '--reply-to', message, 'at noon');
    expect([await asking.exited, asking.stdout]).toEqual([0, 'at noon\n']);
    expect((await ada.client.call('inbox', {})).deliveries).toEqual([]);
  });

  test('survives a restart of the relay', async () => {
    const release = await addGated(ada, 'patient');
    const asking = ada.spawn(['ask', 'patient', 'still there?']);
    await until('the turn runs', () => asking.stderr.includes('working'));
    await workspace.relay.kill();
    release();
    await workspace.relay.start();
    expect([await asking.exited, asking.stdout]).toEqual([0, 're: still there?\n']);
  });
});

describe('send', () => {
  test('warns of an unknown @word, and still posts', async () => {
    const { code, stdout, stderr } = await ada.run(['send', 'general', 'hi @scuot']);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^Sent [0-9a-f]{8}\.\n$/)]);
    expect(stderr).toMatch(/warning:.*scuot.*scout/);
  });

  test('with a repeated key returns the first result', async () => {
    const first = await ada.wilco('send', 'general', '@scout once', '--key', 'k1');
    const again = await ada.wilco('send', 'general', '@scout once', '--key', 'k1');
    expect([again.id, again.deliveries[0].id]).toEqual([first.id, first.deliveries[0].id]);
  });

  test('with --within expires', async () => {
    const { id } = await ada.wilco('send', 'general', '@bo quick', '--within', '200ms');
    const { code, json } = await ada.run(['wait', id, '--json']);
    expect([code, json.deliveries[0].state]).toEqual([6, 'expired']);
  });
});

describe('read', () => {
  test('gives the newest, oldest first, and says when there are more', async () => {
    await ada.client.createChannel('log');
    for (const text of ['one', 'two', 'three']) await ada.client.send('log', text);
    const { json, stderr } = await ada.run(['read', 'log', '--limit', '2', '--json']);
    expect(json.map(({ text }) => text)).toEqual(['two', 'three']);

    const before = /--before (\w+)/.exec(stderr)[1];
    expect(await ada.wilco('read', 'log', '--before', before)).toMatchObject([{ text: 'one' }]);
  });

  test('follows one thread, with one message per line', async () => {
    const root = await ada.client.send('general', 'root');
    const following = bo.spawn(['read', 'general', '--thread', root.id.slice(0, 8), '--follow', '--json']);
    await following.ready();
    await ada.client.send('general', 'elsewhere');
    await ada.client.send('general', 'reply', { replyTo: root.id });
    await until('the reply is shown', () => following.lines.length > 1);
    expect(following.lines.map((line) => JSON.parse(line).text)).toEqual(['root', 'reply']);
  });

  test("takes a message's id for its thread", async () => {
    const { id } = await ada.client.send('general', 'root');
    await ada.client.send('general', 'beside it');
    const reply = await ada.client.send('general', 'under it', { replyTo: id });
    expect(await ada.wilco('read', reply.id.slice(0, 12))).toMatchObject([{ text: 'root' }, { text: 'under it' }]);
  });

  test('acks a mention of a person', async () => {
    const { id } = await ada.client.send('general', '@bo fyi');
    await bo.wilco('read', 'general');
    expect((await ada.client.call('deliveries', { id })).deliveries).toMatchObject([{ state: 'acked' }]);
  });

  test("takes control sequences out of other people's text, but not out of JSON", async () => {
    const text = 'ansi \x1b[2J\x1b]0;title\x07red\x9b31m\rover\u202e';
    const { id } = await bo.client.send('general', text);
    expect((await ada.run(['read', 'general', '--thread', id])).stdout).toMatch(/\n {2}ansi redover\n$/);
    expect(await ada.wilco('read', 'general', '--thread', id)).toMatchObject([{ text }]);
  });

  test('into a closed pipe does not crash', async () => {
    const reading = ada.spawn(['read', 'general']);
    reading.child.stdout.destroy();
    expect([await reading.exited, reading.stderr]).toEqual([0, '']);
  });

  test('does not create a DM that was never opened', async () => {
    expect(await bo.wilco('read', '@scout')).toEqual([]);
    await expect(bo.client.call('channels.get', { channel: '@scout' })).rejects.toMatchObject({ code: 'not_found' });
  });
});

test('`agents` lists the agents, and `agents status` shows the directory of a local agent', async () => {
  expect(await ada.wilco('agents')).toContainEqual(expect.objectContaining({ name: 'scout' }));
  expect((await ada.run(['agents', 'status', 'scout'])).stdout).toMatch(/works in +\//);
});

test('search finds messages by their words', async () => {
  const { id } = await ada.client.send('general', 'the heron is flaky');
  expect(await bo.wilco('search', 'flaky', 'heron')).toMatchObject([{ id, from: 'ada' }]);
  expect((await bo.run(['search', 'heron'])).stdout).toMatch(/^ada {2}#general .*\n {2}the heron is flaky\n$/);
});

describe('a held mention', () => {
  beforeAll(async () => {
    await addEcho(ada, 'fizz');
    await ada.wilco('agents', 'stop', 'fizz');
  });

  test('is explained by send and by why', async () => {
    const sent = await ada.run(['send', 'general', '@fizz hello']);
    expect(sent.stdout).toMatch(/@fizz {2}held.*fizz was stopped by its owner\n {2}Run `wilco agents start fizz/);
    const id = /Sent (\w+)/.exec(sent.stdout)[1];

    expect((await ada.run(['why', id])).stdout.split('\n')).toEqual([
      `${id}  ada: @fizz hello`,
      '',
      expect.stringMatching(/^@fizz {2}held( for \d+ s)?: fizz was stopped by its owner$/),
      expect.stringMatching(/^ {2}\d\d:\d\d:\d\d.* {2}stored; fizz was stopped; notice posted$/),
      expect.stringMatching(/^ {2}next: at .* ada is told\. Run `wilco agents start fizz`\.$/),
      '',
    ]);
    const [delivery] = (await ada.wilco('why', id)).deliveries;
    expect(delivery.trace).toMatchObject([{ at: expect.any(Number), state: 'held', reason: 'stopped' }]);
    expect(delivery.words.cause).toBe('fizz was stopped by its owner');
  });

  test('is pending in sent, until it is cancelled', async () => {
    const { id, deliveries } = await ada.client.send('general', '@fizz never mind');
    const before = await ada.wilco('sent');
    expect(before).toMatchObject({
      deliveries: expect.arrayContaining([expect.objectContaining({ message: id })]),
      left: 0,
    });

    expect((await bo.run(['cancel', id])).code).toBe(3);
    expect((await ada.wilco('cancel', deliveries[0].id)).deliveries).toMatchObject([{ state: 'cancelled' }]);
    expect((await ada.wilco('sent')).pending).toBe(before.pending - 1);
  });

  test('is cancelled when its message is deleted', async () => {
    const { id } = await ada.client.send('general', '@fizz oops');
    expect(await ada.wilco('delete', id)).toMatchObject({
      id,
      deliveries: [{ state: 'cancelled', reason: 'deleted' }],
    });
    expect((await ada.run(['why', id])).stdout).toMatch(/cancelled.*: the message was deleted/);
  });
});

test('why shows each attempt, and what the agent asked of others', async () => {
  const script = 'echo >> runs; case $(($(wc -l < runs))) in 1) kill -9 $$;; 2) echo @scout help;; *) echo done;; esac';
  await ada.wilco('agents', 'add', 'lead', '--exec', script);
  const { id, answer } = await ada.wilco('ask', 'lead', '--channel', 'general', 'go');
  expect(answer.text).toBe('done');

  const [{ trace }] = (await ada.wilco('why', id)).deliveries;
  expect(trace.map(({ words }) => words)).toEqual([
    'stored; in line for lead',
    'lead began work',
    'attempt 1 failed',
    'back in line for lead',
    'lead began attempt 2',
    'lead asked others, and waited for them',
    'lead answered',
  ]);
  expect((await ada.run(['why', id])).stdout).toMatch(/asked @scout {2}answered in .*\n {2}The answer is \w{8}/);
});

test('ack closes a question to me', async () => {
  const { id } = await ada.client.send('general', '@bo ok?', { question: true });
  expect(await bo.wilco('ack', id)).toMatchObject({ id, deliveries: [{ to: 'bo', state: 'acked' }] });
});

describe('with a budget of 1 and quick escalation', () => {
  const tight = sharedWorkspace({ env: { WILCO_BUDGET: '1', WILCO_ESCALATE: '300ms' } });

  test('inbox shows the escalation, and resume releases the ask', async () => {
    await addEcho(tight.ada, 'scout');
    const bot = await tight.addOutsideAgent('bot');
    await untilDelivery(bot.client, (await bot.client.send('general', '@scout one')).id, { state: 'answered' });
    const { id } = await bot.client.send('general', '@scout two');
    await untilDelivery(bot.client, id, { state: 'held', reason: 'budget' });

    const inbox = () => tight.ada.client.call('inbox', {});
    await until('it escalates', inbox, ({ escalations }) => escalations.some(({ agent }) => agent === 'scout'));
    expect((await tight.ada.run(['inbox'])).stdout).toMatch(/@scout has 1 delivery stuck[\s\S]*wilco resume/);

    expect((await tight.ada.wilco('resume', id)).id).toBe(id);
    await untilDelivery(bot.client, id, { state: 'answered' });
    expect((await threadOf(bot.client, id)).map(({ text }) => text)).toContain('re: scout two');
  });
});
