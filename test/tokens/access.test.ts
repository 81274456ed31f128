import { expect, test } from 'vitest';
import { findProblemWithTurn } from '../../src/host/trust/verify.ts';
import { attest } from '../../src/protocol/attestation.ts';
import { hostOperations, INTERNAL_VERSION, VERSION_HEADER } from '../../src/protocol/host-operations.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { operations } from '../../src/protocol/operations/index.ts';
import * as templates from '../../src/protocol/templates.ts';
import { kinds } from '../../src/relay/kinds.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { event, post, replyTag, say, signed, Wire } from '../support/wire.ts';
import { tokenOf } from './support.ts';

const LIMIT = 'a token can only ask the agents that it names';
const OPEN = ['cancel', 'channels.get', 'deliveries', 'draft', 'messages.get', 'publish', 'sent', 'token', 'why'];

onBothEngines('what a token can reach', (engine) => {
  async function setUp() {
    const relay = await relayOn(engine);
    const host = await createManualHost(relay);
    const [scout, builder] = [await host.place('scout'), await host.place('builder')];
    const ci = await tokenOf(relay, relay.ada, ['scout']);
    return { relay, host, scout, builder, ci, chat: (await ci.wilco.channel('@scout')).id };
  }

  test('every operation and route but those for its own asks is refused, signed or with a bearer token', async () => {
    const { relay, ci, scout } = await setUp();
    const { code } = parseLink((await relay.ada.wilco.call('links.invite', {})).url);
    const change = { type: 'rotate', key: ci.pubkey };
    const bearer = { authorization: `Bearer ${(await ci.wilco.call('token', {})).token}` };
    for (const headers of [{}, bearer]) {
      const send = (path: string, body: unknown, more = {}) =>
        post(relay.url + path, ci, body, { ...headers, ...more });
      const open = [];
      for (const name of Object.keys(operations)) {
        const { body } = await send(`/api/v1/${name}`, { code, type: 'invite', change });
        if (!body.message?.includes(LIMIT)) open.push(name);
      }
      expect(open.sort()).toEqual(OPEN);

      for (const name of Object.keys(hostOperations)) {
        const { body } = await send(`/internal/${name}`, {}, { [VERSION_HEADER]: String(INTERNAL_VERSION) });
        expect(body.message, name).toContain(LIMIT);
      }
      for (const path of ['/events', '/query', '/count', '/api/invites', '/api/invites/claim'])
        expect((await send(path, { code })).body.error, path).toContain(LIMIT);
      expect((await send('/api/v1/sent', {}, { 'wilco-agent': scout.pubkey })).status).toBe(403);
    }
    expect(await relay.ada.wilco.call('invites.list', {})).toMatchObject([{ uses: 1 }]);
  });

  test('it opens no socket, and its key becomes no member', async () => {
    const { relay, ci } = await setUp();
    const authTag = attest(relay.ada.key, ci.pubkey);
    for (const signer of [ci, { ...ci, authTag }]) expect(await new Wire(relay.url).signIn(signer)).toContain(LIMIT);
    const profile = ci.wilco.sign(templates.profile('ci', authTag));
    await expect(relay.ada.wilco.call('agents.add', { profile })).rejects.toThrow('belongs to the token ci');
    await expect(relay.ada.wilco.publish(event(Kind.addToRelay, [['p', ci.pubkey]]))).rejects.toThrow('the token ci');
  });

  test('it publishes no kind but a message, and no message but a new ask', async () => {
    const { relay, ci, chat, scout, builder } = await setUp();
    const first = await ci.wilco.send('@scout', 'one');
    const to = ['p', scout.pubkey];
    for (const kind of new Set([...Object.values(Kind), ...Object.keys(kinds.handlers).map(Number), 1, 20_005])) {
      if (kind === Kind.message) continue;
      await expect(ci.wilco.publish(event(kind, [['h', chat], to, ['e', first.id]])), `${kind}`).rejects.toThrow(LIMIT);
    }
    const [delivery] = first.deliveries;
    const others = [replyTag(first.id), ['now'], ['answer', delivery.id], ['part', '1', '2'], ['p', relay.ada.pubkey]];
    for (const tag of others) await expect(ci.wilco.publish(say(chat, 'x', to, tag))).rejects.toThrow('only start a');
    await expect(ci.wilco.publish(say(chat, 'x', ['p', builder.pubkey]))).rejects.toThrow('only start a');
    await expect(ci.wilco.publish(say(relay.general, 'x', to))).rejects.toThrow(LIMIT);
    await expect(ci.wilco.send('@scout', 'x', { replyTo: first.id })).rejects.toThrow('only start a');
    const forged = signed(relay.ada, say(chat, 'x', to));
    await expect(ci.wilco.call('publish', { event: forged })).rejects.toThrow('does not match');
    for (const place of ['@builder', '@ada', '@nobody', 'general', relay.general])
      await expect(ci.wilco.send(place, 'x')).rejects.toThrow('the token ci can ask only @scout.');
    expect((await ci.wilco.call('sent', {})).deliveries).toHaveLength(1);
  });

  test('its mentions and thread commands are only text', async () => {
    const { relay, ci } = await setUp();
    for (const text of ['@builder @ada look', '!shutdown', '@scout !cancel'])
      expect((await ci.wilco.send('@scout', text)).deliveries).toMatchObject([{ to: 'scout', state: 'held' }]);
    expect((await relay.ada.wilco.call('inbox', {})).deliveries).toEqual([]);
    expect((await relay.ada.wilco.call('agents.get', { name: 'scout' })).status).not.toBe('stopped');
  });

  test("it reads its own asks, answers and files, and nobody else's, even in its own chat and thread", async () => {
    const { relay, host, ci, chat } = await setUp();
    const { wilco } = relay.ada;
    const other = await tokenOf(relay, relay.ada, ['scout'], { name: 'other' });
    const log = await ci.wilco.upload(new File(['a log'], 'ci.log'));
    const ask = await ci.wilco.send('@scout', 'mine', { files: [log] });
    await host.answer(await host.take(), 'for ci');
    const [{ answer }] = (await ci.wilco.wait(ask.id)).deliveries;
    expect((await ci.wilco.call('messages.get', { id: answer })).text).toBe('for ci');
    expect(await (await ci.wilco.download(log)).text()).toBe('a log');

    const secret = await wilco.upload(new File(['private'], 'notes.txt'));
    const inThread = await wilco.send(chat, '@scout private', { replyTo: ask.id, files: [secret] });
    await host.answer(await host.take(), 'for ada');
    const [{ answer: adasAnswer }] = (await wilco.wait(inThread.id)).deliveries;
    const sent = [inThread, await wilco.send('@scout', 'in a DM'), await other.wilco.send('@scout', 'theirs')];
    for (const id of [adasAnswer, ...sent.flatMap(({ id, deliveries }) => [id, deliveries[0].id])]) {
      for (const name of ['messages.get', 'deliveries', 'why', 'cancel'] as const)
        await expect(ci.wilco.call(name, { id }), name).rejects.toMatchObject({ code: 'not_found' });
    }
    await expect(ci.wilco.download(secret)).rejects.toMatchObject({ code: 'not_found' });
    await expect(other.wilco.download(log)).rejects.toMatchObject({ code: 'not_found' });
    await expect(ci.wilco.send('@scout', 'read this', { files: [secret] })).rejects.toThrow('is not stored here');
    expect((await ci.wilco.call('sent', {})).deliveries).toMatchObject([{ message: ask.id }]);
  });

  test('its turn has no context, reads no channel or memory, and delegates only to the agents that it names', async () => {
    const { relay, host, scout, builder } = await setUp();
    await Promise.all([relay.person('bo'), host.place('deployer'), relay.ada.wilco.send('general', 'a walrus')]);
    const ci = await tokenOf(relay, relay.ada, ['scout', 'builder'], { name: 'two' });
    const earlier = await ci.wilco.send('@scout', 'an earlier walrus');
    await host.answer(await host.take(), 'done');
    const ask = await ci.wilco.send('@scout', 'what do you know?');
    const turn = await host.take();
    expect(turn).toMatchObject({ context: [], external: 'token', request: { from: 'token:ada/two' } });

    const tools = host.clientOf(scout.pubkey, turn);
    expect((await tools.call('messages.get', { id: ask.id })).text).toBe('what do you know?');
    expect((await tools.call('tasks.get', { id: ask.id })).by).toBe('token:ada/two');
    expect([await tools.call('channels.list', {}), await tools.call('search', { text: 'walrus' })]).toEqual([[], []]);
    expect((await tools.call('who', {})).map(({ name }) => name).sort()).toEqual(['ada', 'builder', 'scout']);
    for (const name of ['messages.get', 'tasks.get'] as const)
      await expect(tools.call(name, { id: earlier.id })).rejects.toMatchObject({ code: 'not_found' });
    await expect(tools.call('memory.list', {})).rejects.toMatchObject({ code: 'auth_error' });

    const members = [builder.pubkey, (await scout.call('members.get', { name: 'deployer' })).pubkey];
    const { id: channel } = await scout.createChannel('helpers', { private: true, members });
    const { deliveries } = await scout.publish(say(channel, '@builder @deployer help', ['turn', turn.delivery, '1']));
    expect(deliveries).toMatchObject([
      { to: 'builder', state: 'queued', external: 'token' },
      { to: 'deployer', state: 'declined', circumstances: { refusedToken: 'token:ada/two' } },
    ]);
    const owner = { current: relay.ada.pubkey, trusted: [relay.ada.pubkey], known: [relay.ada.pubkey] };
    const [delegated] = (await host.beat([turn])).turns;
    expect(findProblemWithTurn({ name: 'builder', respondTo: 'owner', owner }, delegated)).toBeNull();
  });
});
