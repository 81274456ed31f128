// What a removed member is told, and how others see them once a newcomer has their handle.
import { expect, test } from 'vitest';
import { messageLines } from '../../src/cli/text/messages.ts';
import { findAsk } from '../../src/client/answer.ts';
import { allowAlways } from '../../src/client/hosting.ts';
import { buildPrompt } from '../../src/host/runtimes/prompt.ts';
import { messageLine } from '../../src/mcp/format.ts';
import { withDisplayNames } from '../../src/protocol/display-names.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { event } from '../support/wire.ts';

const clock = { now: Date.now(), format: () => 'now' };

/** Removes bo, and returns the newcomer who takes the handle. */
async function replace(relay, bo) {
  await relay.ada.wilco.publish(removeFromRelay(bo.pubkey));
  return relay.person('bo');
}

test('a key that has lost access is told why: by signature, by token and on a socket', async () => {
  const relay = await relayOn(sqlite);
  const bo = await relay.person('bo');
  async function pair({ wilco }, name) {
    const host = relay.actor(name);
    await host.wilco.call('links.claim', { code: parseLink((await wilco.call('links.pair', {})).url).code, name });
    return host;
  }
  const actors = [bo, await relay.outsideAgent('fizz', bo), await pair(bo, 'laptop'), await pair(relay.ada, 'box')];
  // A client that has made a few calls switches to a token, so each signed call has a new one.
  const signIn = ({ name, key, authTag }) => relay.actor(name, key, authTag).wilco.call('token', {});
  const tokens = (await Promise.all(actors.map(signIn))).map(({ token }) => token);
  const [live, socketErrors] = [new Set(), actors.map(() => null)];
  for (const [index, { wilco }] of actors.entries()) {
    wilco.subscribe({
      filters: [{ limit: 0 }],
      onEvent: () => undefined,
      onLive: () => live.add(index),
      onError: (error) => socketErrors.splice(index, 1, error),
    });
  }
  await until('all are live', () => live.size === actors.length);

  await relay.ada.wilco.publish(removeFromRelay(bo.pubkey));
  await relay.ada.wilco.call('hosts.remove', { name: 'box' });

  const expected = [
    { reason: 'removed', message: expect.stringMatching(/^You were removed from this workspace\. .*invite/) },
    { reason: 'removed', message: expect.stringMatching(/^This agent's owner was removed/) },
    { reason: 'removed', message: expect.stringMatching(/^This host's owner was removed/) },
    { reason: 'unpaired' },
  ];
  const withToken = async (token) =>
    (await fetch(`${relay.url}/api/v1/me`, { method: 'POST', headers: { authorization: `Bearer ${token}` } })).json();
  const signed = actors.map((actor) => signIn(actor).catch((error) => error));
  expect(await Promise.all(signed)).toMatchObject(expected);
  expect(await Promise.all(tokens.map(withToken))).toMatchObject(expected);
  await until('all sockets have ended', () => socketErrors.every(Boolean));
  expect(socketErrors).toMatchObject(expected);
});

test('old messages, mentions and deliveries are marked, and keep their plain handles for scripts', async () => {
  const relay = await relayOn(sqlite);
  const { wilco } = relay.ada;
  const bo = await relay.person('bo');
  const [old, mention] = [await bo.wilco.send('general', 'old'), await wilco.send('general', '@bo look')];
  await bo.wilco.publish(
    event(
      7,
      [
        ['e', mention.id],
        ['h', relay.general],
      ],
      '+',
    ),
  );
  await bo.wilco.send('general', 'later', { replyTo: old.id });
  const newcomer = await replace(relay, bo);
  await newcomer.wilco.send('general', 'new');
  await wilco.send('general', '@bo welcome');

  const { messages } = await wilco.call('messages.list', { channel: 'general' });
  const byText = Object.fromEntries(messages.map((message) => [message.text, message]));
  expect(byText.old).toMatchObject({ from: 'bo', displayNames: { from: 'bo (removed)' } });
  expect(byText.new).not.toHaveProperty('displayNames');
  expect(byText['@bo welcome']).not.toHaveProperty('removedMentions');
  for (const line of [(it) => messageLines(it, clock)[0], (it) => messageLine(it, clock, 100)]) {
    expect(line(byText.old)).toContain('bo (removed)');
    expect(line(byText['@bo look'])).toContain('mentions @bo (removed)');
  }

  const shown = wilco.withDisplayNames();
  const { posts } = await shown.call('posts.list', { channel: 'general', before: 10, after: 0 });
  expect(posts[0].replies.from).toEqual(['bo (removed)']);
  expect(posts[1].reactions[0].from).toEqual(['bo (removed)']);
  expect((await shown.call('deliveries', { id: mention.id })).deliveries).toMatchObject([{ to: 'bo (removed)' }]);

  await expect(findAsk(newcomer.wilco, mention.id)).rejects.toThrow('is not an ask for you');
  const edit = event(
    40003,
    [
      ['e', mention.id],
      ['h', relay.general],
    ],
    '@bo look here',
  );
  expect((await wilco.publish(edit)).deliveries).toHaveLength(1);
});

test('a DM to someone removed is refused, and in a group DM the writer is warned', async () => {
  const relay = await relayOn(sqlite);
  const { wilco } = relay.ada;
  const [bo, cy] = [await relay.person('bo'), await relay.person('cy')];
  const dm = await wilco.channel('@bo');
  const group = await wilco.publish(
    event(41010, [
      ['p', bo.pubkey],
      ['p', cy.pubkey],
    ]),
  );
  await wilco.publish(removeFromRelay(bo.pubkey));
  await expect(wilco.send('@bo', 'hello')).rejects.toThrow('@bo was removed from this workspace.');
  expect((await wilco.send('general', '@bo hello')).warnings).toEqual([expect.stringContaining('@bo was removed')]);

  await relay.person('bo');
  await expect(wilco.send(dm.id, 'hello')).rejects.toThrow('not sent: bo was removed');
  expect((await wilco.send(group.channel, 'hello')).warnings).toEqual([expect.stringContaining('bo (removed)')]);
  expect((await wilco.send('@bo', 'hello')).channel).not.toBe(dm.id);
  const seen = await wilco.channel(dm.id);
  expect([seen.name, withDisplayNames(seen).name]).toEqual(['@bo', '@bo (removed)']);
});

test("an agent's list, tasks, usage and prompt never take the newcomer for the removed member", async () => {
  const relay = await relayOn(sqlite);
  const { wilco } = relay.ada;
  const [bo, host] = [await relay.person('bo'), await createManualHost(relay)];
  await host.place('scout', { respondTo: [bo.pubkey] });
  await host.place('wary', { respondTo: 'owner' });
  const declined = await bo.wilco.send('general', '@wary help');
  const root = await bo.wilco.send('general', '@scout help');
  await host.answer(await host.take(), 'done', undefined, { tokens: 1, costUsd: 1 });
  await wilco.send('general', '@bo is it done?', { replyTo: root.id });
  await replace(relay, bo);

  const shown = wilco.withDisplayNames();
  expect((await wilco.call('agents.get', { name: 'scout' })).respondTo).toEqual(['bo']);
  expect((await shown.call('agents.get', { name: 'scout' })).respondTo).toEqual(['bo (removed)']);
  expect(await shown.call('usage', { by: 'person' })).toMatchObject([{ name: 'bo (removed)' }]);
  const [ask] = (await wilco.call('deliveries', { id: declined.id })).deliveries;
  await expect(allowAlways(wilco, ask)).rejects.toThrow('@bo was removed');

  await wilco.send('general', '@scout go on', { replyTo: root.id });
  const turn = await host.take();
  const prompt = buildPrompt({ name: 'scout', runtime: { type: 'exec' }, parallel: 1 }, turn);
  expect(prompt).toContain('from="bo (removed)"');
  expect(prompt).toContain('An earlier @bo here meant a member who has been removed.');

  await wilco.call('agents.remove', { name: 'scout' });
  await host.place('scout');
  expect(await shown.call('tasks.get', { id: turn.task })).toMatchObject({
    by: 'bo (removed)',
    agents: ['scout (removed)'],
  });
});
