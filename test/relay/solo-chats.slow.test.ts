// A real host answers DMs from non-owners in Solo chats.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import * as templates from '../../src/protocol/templates.ts';
import { addEcho } from '../cli/agents.ts';
import type { Machine } from '../support/machine.ts';
import { until } from '../support/until.ts';
import { Wire } from '../support/wire.ts';
import { sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';

const workspace = sharedWorkspace();
let echo: string;

beforeAll(async () => {
  echo = (await addEcho(workspace.ada, 'echo', '--respond-to', 'anyone')).pubkey;
});

/** Returns the answer, and the channel that it is in. */
async function ask({ client }: Machine, channel: string, text: string) {
  const sent = await client.send(channel, text);
  const { answer } = await untilDelivery(client, sent.id, { to: 'echo', state: 'answered' });
  const message = await client.call('messages.get', { id: answer });
  return { sent, message, place: await client.channel(message.channel) };
}

test("the owner's DM is answered in place", async () => {
  const { sent, place } = await ask(workspace.ada, '@echo', 'hi');
  expect(place.id).toBe(sent.channel);
});

test("a non-owner's DM is answered in a Solo chat, which a notice points to and follow-ups reuse", async () => {
  const bo = await workspace.addPerson('bo');
  const { sent, message, place } = await ask(bo, '@echo', 'one');
  expect([message.text, place.type, place.creator, place.members.toSorted()]).toEqual([
    're: one',
    'solo',
    echo,
    ['ada', 'bo', 'echo'],
  ]);
  expect(await threadOf(bo.client, sent.id)).toMatchObject([
    { text: 'one' },
    { notice: 'solo_chat', text: expect.stringContaining(`#${place.name}`) },
  ]);
  expect((await workspace.ada.client.call('messages.get', { id: message.id })).text).toBe('re: one');

  expect((await ask(bo, '@echo', 'two')).place.id).toBe(place.id);
  expect((await ask(bo, place.id, 'three')).message).toMatchObject({ channel: place.id, text: 're: three' });

  await bo.client.publish(templates.addToChannel(place.id, (await workspace.addPerson('extra')).client.pubkey));
  expect((await ask(bo, '@echo', 'four')).place.members.toSorted()).toEqual(['ada', 'bo', 'echo']);
});

test('a Solo chat that someone else made is not used, and a group DM with the owner gets one too', async () => {
  const { ada } = workspace;
  const cy = await workspace.addPerson('cy');
  await cy.client.createChannel('echo+cy', { solo: true, members: [echo, ada.client.pubkey] });
  const { channel } = await cy.client.publish(templates.openDm([echo, ada.client.pubkey]));
  expect((await ask(cy, channel, 'hi')).place).toMatchObject({ type: 'solo', creator: echo });
  const { place } = await ask(ada, channel, 'and me');
  expect([place.type, place.members.toSorted()]).toEqual(['solo', ['ada', 'echo']]);
});

test("a hosted agent's refused answer is shown and kept, and retry posts it without a new turn", async () => {
  const { ada } = workspace;
  await ada.wilco(
    'agents',
    'add',
    'late',
    '--exec',
    'echo run >> runs; until [ -e go ]; do sleep 0.05; done; wc -l < runs | tr -d " "',
  );
  const { pubkey } = await ada.client.call('agents.get', { name: 'late' });
  const room = await ada.client.createChannel('room', { private: true, members: [pubkey] });
  const { id } = await ada.client.send(room.id, '@late how many turns?');
  await untilDelivery(ada.client, id, { state: 'working' });
  await ada.client.publish(templates.editChannel(room.id, { archived: 'true' }));
  writeFileSync(join(ada.dir, 'go'), '');

  await untilDelivery(ada.client, id, { state: 'failed', reason: 'publish_refused' });
  for (const args of [
    ['read', 'room'],
    ['agents', 'status', 'late'],
    ['why', id],
  ])
    expect((await ada.run(args)).stdout).toContain('channel is archived');
  await ada.wilco('channels', 'unarchive', 'room');
  await ada.wilco('retry', id);
  const { answer } = await untilDelivery(ada.client, id, { state: 'answered' });
  expect((await ada.client.call('messages.get', { id: answer })).text).toBe('1');
});

test("a hosted agent's presence follows its host", async () => {
  const wire = await Wire.as(workspace.url, { key: workspace.ada.home.key('identity') });
  const presence = async () => (await wire.query({ kinds: [20001], authors: [echo] }))[0].content;
  expect(await presence()).toBe('online');
  await workspace.host.stop();
  await until('it is offline', presence, (status) => status === 'offline');
});
