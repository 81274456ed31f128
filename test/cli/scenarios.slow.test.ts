import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { finalizeEvent } from 'nostr-tools/pure';
import { Relay, useWebSocketImplementation } from 'nostr-tools/relay';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { type Agent, connect } from '../../src/client/index.ts';
import { Key } from '../../src/protocol/keys.ts';
import { socketUrl } from '../../src/protocol/links.ts';
import { addToChannel, profile } from '../../src/protocol/templates.ts';
import { onBothEngines } from '../support/engines.ts';
import type { Machine } from '../support/machine.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { addEcho, addGated, ECHO } from './agents.ts';

useWebSocketImplementation(WebSocket);

onBothEngines('scenarios', (engine) => {
  const workspace = sharedWorkspace({ engine, env: { WILCO_QUEUE: '50' } });
  let ada: Machine;
  let bo: Machine;
  let scout: Agent;

  beforeAll(async () => {
    ada = workspace.ada;
    bo = await workspace.addPerson('bo');
    scout = await addEcho(ada, 'scout');
  });

  const answerTo = async (id) => {
    const { answer } = await untilDelivery(ada.client, id, { state: 'answered' });
    return ada.client.call('messages.get', { id: answer });
  };
  const noticesIn = async (id) => (await threadOf(ada.client, id)).filter(({ notice }) => notice !== null);

  test.each(['**@scout** look', '(@scout)', '@Scout!'])('%s makes one delivery', async (text) => {
    const { id, deliveries, warnings } = await ada.wilco('send', 'general', text);
    expect(deliveries).toMatchObject([{ to: 'scout', purpose: 'ask', message: id }]);
    expect(warnings).toEqual([]);
    expect(await answerTo(id)).toMatchObject({ from: 'scout', thread: id });
  });

  test('a second scout is refused, or gets a suffix, and the mention reaches the first alone', async () => {
    const refused = await bo.run(['agents', 'add', 'scout', '--outside', '--json']);
    expect([refused.code, refused.error.error]).toEqual([5, 'conflict']);
    expect(refused.error.message).toMatch(/taken/);

    const key = Key.generate();
    const authTag = bo.client.attest(key.pubkey);
    const twin = connect({ url: workspace.url, key: key.exportNsec(), authTag });
    await twin.publish(profile('scout', authTag));
    expect((await twin.call('me', {})).me.name).toMatch(/^scout-./);

    const { id, deliveries } = await ada.wilco('send', 'general', '@scout hi');
    expect(deliveries.map(({ to }) => to)).toEqual(['scout']);
    expect((await answerTo(id)).pubkey).toBe(scout.pubkey);
  });

  test.each(['try `@scout` later', 'see\n```\n@scout\n```'])(
    'a mention in code makes no delivery: %j',
    async (text) => {
      const { id, deliveries } = await ada.wilco('send', 'general', text);
      expect(deliveries).toEqual([]);
      expect((await ada.client.call('messages.get', { id })).text).toBe(text);
    },
  );

  test('a reply to an answer reaches its author with no mention', async () => {
    const { id, answer } = await ada.wilco('ask', 'scout', '--channel', 'general', 'does it build?');
    const reply = await ada.wilco('send', 'general', '--reply-to', answer.id.slice(0, 8), 'and on Linux?');
    expect(reply.deliveries).toMatchObject([{ to: 'scout' }]);
    expect(await answerTo(reply.id)).toMatchObject({ text: 're: and on Linux?', thread: id });
  });

  test('a plain Nostr client needs no p tag', async () => {
    const sign = async (template) => finalizeEvent(template, ada.home.key('identity').exportBytes());
    const relay = await Relay.connect(socketUrl(workspace.url));
    onTestFinished(() => relay.close());
    await until('the relay has sent its challenge and accepted the reply', () => relay.auth(sign).then(() => true));

    const tags = [['h', (await ada.client.channel('general')).id]];
    const event = await sign({ kind: 9, tags, content: '@scout ping', created_at: Math.floor(Date.now() / 1000) });
    await relay.publish(event);
    expect(await answerTo(event.id)).toMatchObject({ from: 'scout', text: 're: scout ping' });
  });

  test('a mention of an agent outside the channel is held until it is added', async () => {
    await ada.wilco('agents', 'add', 'loner', '--exec', `tee -a loner.heard | { ${ECHO}; }`);
    await ada.wilco('channels', 'remove', 'general', 'loner');
    await ada.client.createChannel('dev');

    const { id, deliveries } = await ada.wilco('send', 'dev', '@loner look');
    expect(deliveries).toMatchObject([{ to: 'loner', state: 'held', reason: 'not_member' }]);
    expect(await noticesIn(id)).toMatchObject([{ text: expect.stringContaining('wilco channels add dev loner') }]);
    // The agent works in order, so this shows that it skipped the held mention.
    await ada.wilco('ask', 'loner', 'elsewhere');
    expect(readFileSync(join(ada.dir, 'loner.heard'), 'utf8').trim()).toBe('elsewhere');

    await ada.wilco('channels', 'add', 'dev', 'loner');
    expect(await answerTo(id)).toMatchObject({ text: 're: loner look' });
  });

  test('a running agent answers in a channel made a moment ago', async () => {
    const channel = await ada.client.createChannel('new');
    await ada.client.publish(addToChannel(channel.id, scout.pubkey));
    const { id } = await ada.client.send('new', '@scout welcome');
    expect(await answerTo(id)).toMatchObject({ channel: channel.id, text: 're: scout welcome' });
  });

  test('a mention by someone whom the agent does not answer is declined, with a notice', async () => {
    const { code, json, stderr } = await bo.run(['ask', 'scout', '--channel', 'general', 'hello', '--json']);
    expect(code).toBe(6);
    expect(json).toMatchObject({
      answer: null,
      deliveries: [{ state: 'declined', reason: 'not_allowed', attempt: 0 }],
    });
    expect(stderr).toMatch(/declined.*\n.*ada can run `wilco retry/);
    expect(await noticesIn(json.id)).toMatchObject([{ text: expect.stringContaining('does not accept work') }]);
  });

  test('two spellings of the address are one workspace', async () => {
    const { port } = new URL(workspace.url);
    await workspace.host.stop();
    ada.home.saveWorkspace({ ...ada.home.workspace(), url: `ws://127.0.0.1:${port}/` });
    await workspace.host.start();

    const env = { WILCO_RELAY_URL: `ws://localhost:${port}` };
    const asked = await ada.run(['ask', 'scout', 'same place?'], { env });
    expect([asked.code, asked.stdout]).toEqual([0, 're: same place?\n']);
    expect((await ada.run(['status', '--json'], { env })).json.workspace).toBe(ada.home.workspace().pubkey);
  });

  test('fifty mentions are answered in order, and one past the limit is refused visibly', async () => {
    const release = await addGated(ada, 'slow');
    const ids = [];
    for (let n = 1; n <= 50; n++) ids.push((await ada.client.send('general', `@slow ${n}`)).id);

    const extra = await ada.wilco('send', 'general', '@slow 51');
    expect(extra.deliveries).toMatchObject([{ state: 'declined', reason: 'queue_full' }]);
    expect(await noticesIn(extra.id)).toMatchObject([{ text: expect.stringContaining('queue is full') }]);

    release();
    const answers = [];
    for (const id of ids) answers.push(await answerTo(id));
    answers.sort((a, b) => a.seq - b.seq);
    expect(answers.map(({ text }) => text)).toEqual(ids.map((_, at) => `re: slow ${at + 1}`));
  });

  test('an edit delivers once to each newly mentioned member', async () => {
    const { id } = await ada.wilco('send', 'general', 'chekc CI');
    const first = await ada.wilco('edit', id.slice(0, 8), '@scout chekc CI');
    expect(first).toMatchObject({ id, deliveries: [{ to: 'scout' }] });
    expect((await answerTo(id)).text).toBe('re: scout chekc CI');

    await ada.wilco('edit', id, '@scout check CI');
    expect((await ada.wilco('wait', id)).deliveries).toMatchObject([{ id: first.deliveries[0].id, state: 'answered' }]);
    expect((await threadOf(ada.client, id)).map(({ text }) => text)).toEqual(['@scout check CI', 're: scout chekc CI']);
  });
});
