// What an account keeps when its key is replaced, and what ends.
import { request } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { claimReset, republishProfile, rotateKey } from '../../src/client/keys.ts';
import { createSignInLink, openSignInLink } from '../../src/client/sign-in.ts';
import * as workflows from '../../src/client/workflows.ts';
import { attest } from '../../src/protocol/attestation.ts';
import { commandTemplate } from '../../src/protocol/control.ts';
import { API_PATH } from '../../src/protocol/http.ts';
import { signChange } from '../../src/protocol/key-history.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import * as templates from '../../src/protocol/templates.ts';
import { joinHuddle, startHuddle } from '../huddles/support.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { event, nip98, say, sharedRelay, tagOf, Wire } from '../support/wire.ts';
import { create, untilRuns } from '../workflows/support.ts';
import { addRecovery, recover, reset, rotate } from './support.ts';

onBothEngines('an account', (engine) => {
  const relay = sharedRelay(engine);
  let count = 0;
  const newPerson = () => relay.person(`bo${++count}`);
  const newAdmin = async () => {
    const person = await newPerson();
    await relay.ada.wilco.publish(templates.setRelayRole(person.pubkey, 'admin'));
    return person;
  };
  const routes = {
    rotation: (person) => rotate(relay, person),
    recovery: async (person) => recover(relay, await addRecovery(relay, person)),
    reset: (person) => reset(relay, person.name),
  };

  test.each(Object.keys(routes))(
    'keeps its role, channels, history, read positions and workflows through a %s',
    async (route) => {
      const { ada } = relay;
      const old = await newAdmin();
      const room = await old.wilco.createChannel(`room${count}`, { private: true, members: [ada.pubkey] });
      const root = await old.wilco.send(room.id, 'first', { key: 'first' });
      await old.wilco.send(room.id, 'reply', { replyTo: root.id });
      const reaction = await old.wilco.publish(templates.reaction(root.id, '👍'));
      await ada.wilco.send(room.id, 'an unread reply', { replyTo: root.id });
      const read = await ada.wilco.send(`@${old.name}`, 'read');
      await old.wilco.call('unread.mark', {
        channel: read.channel,
        upTo: (await old.wilco.call('messages.get', read)).seq,
      });
      await ada.wilco.send(`@${old.name}`, 'unread');
      const workflow = await create(old, room.id, { on: 'webhook' }, 'ran');
      const readState = async ({ wilco, pubkey }) => {
        const state = await Promise.all([
          wilco.call('me', {}),
          wilco.call('posts.list', { channel: room.id }),
          wilco.channel(room.id),
          wilco.channel('@ada'),
          wilco.call('inbox', {}),
          wilco.call('workflows.list', {}),
          wilco.call('unread.list', {}).then((all) => all.filter(({ channel }) => channel !== relay.general)),
        ]);
        return JSON.parse(
          JSON.stringify(state, (name, it) => (name === 'head' || name === 'now' ? 0 : it)).replaceAll(pubkey, 'me'),
        );
      };
      const before = await readState(old);

      const { wilco, ...next } = await routes[route](old);
      expect(await readState({ wilco, ...next })).toEqual(before);
      expect((await wilco.call('keys.remainingAccess', {})).workflows).toEqual([
        { id: workflow.id, name: workflow.name, hasWebhook: true },
      ]);
      expect(await wilco.send(room.id, 'first', { key: 'first' })).toMatchObject({ id: root.id });
      await wilco.edit(root.id, 'edited');
      await wilco.send(room.id, 'another reply', { replyTo: root.id });
      await wilco.publish(templates.deletion(room.id, reaction.id));
      const [post] = (await wilco.call('posts.list', { channel: room.id })).posts;
      expect(post).toMatchObject({
        text: 'edited',
        from: old.name,
        reactions: [],
        replies: { count: 3, from: [old.name, 'ada'] },
      });

      const saved = await workflows.save(wilco, room.id, workflow.source.replace('"ran"', '"ran again"'));
      expect(saved).toMatchObject({ id: workflow.id, replaced: true, webhook: workflow.webhook });
      await workflows.run(wilco, saved);
      expect(await untilRuns(wilco, saved)).toMatchObject([{ state: 'done' }]);
      await workflows.remove(wilco, saved);
      expect((await wilco.call('workflows.list', {})).filter(({ id }) => id === workflow.id)).toEqual([]);
    },
  );

  test('works in a Nostr client that knows only the new key', async () => {
    const old = await newPerson();
    await old.wilco.publish({ ...templates.profile(old.name), content: '{"name":"bo","about":"hello"}' });
    const next = await rotate(relay, old);
    await republishProfile(relay.url, next.key);
    const [wire, other] = [await Wire.as(relay.url, next), await Wire.as(relay.url, relay.ada)];

    const lists = await wire.query({ kinds: [39002], '#p': [next.pubkey] });
    expect(lists.map((it) => tagOf(it, 'd'))).toEqual([relay.general]);
    expect(JSON.stringify(await wire.query({ kinds: [39002, 13534] }))).not.toContain(old.pubkey);
    const profiles = await other.query({ kinds: [0], authors: [old.pubkey, next.pubkey] });
    expect(profiles.map(({ content }) => JSON.parse(content).about)).toEqual(['hello', 'hello']);

    const mine = await wire.subscribe({ kinds: [9, 44100], '#p': [next.pubkey] });
    const { id } = await relay.ada.wilco.send('general', `@${old.name} hello`);
    await mine.next((it) => it.id === id);
    const { id: room } = await relay.ada.wilco.createChannel(`room${count}`, { private: true, members: [next.pubkey] });
    await mine.next((it) => it.kind === 44100 && tagOf(it, 'h') === room);
    await wire.publish(say(room, 'hello'));
    // A client that replies to an old message names the old key.
    const reply = await other.publish(say(room, 'hello again', ['p', old.pubkey]));
    expect((await next.wilco.call('deliveries', { id: reply })).deliveries).toMatchObject([{ to: old.name }]);
    expect((await wire.submit(old.key.sign(say(room, 'signed before'), Date.now()))).ok).toBe(false);
  });

  test("closes the old key's sockets before they get another event", async () => {
    const old = await newPerson();
    const wire = await Wire.as(relay.url, old);
    const audio = await joinHuddle(
      relay.url,
      await startHuddle(relay.ada, (await relay.ada.wilco.channel(`@${old.name}`)).id),
      old,
    );
    const subscription = await wire.subscribe({ since: 0, limit: 0 });
    await rotate(relay, old);
    expect(await subscription.closed()).toBe('restricted: not a relay member: this key has been replaced');
    expect(await wire.closed).toBe(1008);
    expect(subscription.events()).toEqual([]);
    expect((await audio.next('error')).message).toContain('replaced');
  });

  test('refuses a request that the old key began before the change and finishes after it', async () => {
    const old = await newPerson();
    const url = `${relay.url}${API_PATH}/links.pair`;
    const held = request(url, { method: 'POST', headers: { authorization: nip98(old, url, '{}') } });
    const response = new Promise((resolve) => held.on('response', resolve));
    held.write('{');
    // Requests are handled in order, so the held one has been admitted once this is answered.
    await old.wilco.call('me', {});
    await rotate(relay, old);
    held.end('}');
    expect(JSON.parse(await readText(await response))).toMatchObject({ reason: 'replaced' });
  });

  test('ends the links, commands and attestations that the old key signed and that were not used', async () => {
    const [old, member] = [await newAdmin(), await newPerson()];
    const host = await createManualHost(relay, old);
    const scout = await host.place(`scout${count}`);
    await host.beat();
    const outside = await relay.outsideAgent(`outside${count}`, old);
    const links = [await old.wilco.call('links.invite', {}), await old.wilco.call('links.pair', {})];
    const resetLink = await old.wilco.call('resets.create', { name: member.name });
    const signIn = await createSignInLink(old.wilco, old.key);
    const command = await old.wilco.publish(commandTemplate(scout.pubkey, 'restart'));
    const unused = Key.generate();

    const next = await rotate(relay, old);
    const invalid = { reason: 'invite_invalid' };
    for (const { url } of links)
      await expect(relay.actor('thief').wilco.call('links.claim', parseLink(url))).rejects.toMatchObject(invalid);
    await expect(claimReset(parseLink(resetLink.url), Key.generate())).rejects.toMatchObject(invalid);
    await expect(openSignInLink(parseLink(signIn))).rejects.toMatchObject(invalid);
    expect((await host.beat()).commands).toEqual([]);
    expect(await next.wilco.call('commands.get', command)).toMatchObject({ state: 'failed' });
    await expect(relay.actor('new', unused, attest(old.key, unused.pubkey)).wilco.call('me', {})).rejects.toThrow(
      'has been replaced',
    );
    await expect(host.place('late')).rejects.toThrow('has been replaced');
    const extended = relay.actor('extended', outside.key, attest(old.key, outside.pubkey, 'created_at>1'));
    await expect(extended.wilco.call('me', {})).rejects.toThrow('has been replaced');
    expect((await outside.wilco.call('me', {})).ownerPubkey).toBe(next.pubkey);
    await next.wilco.publish(commandTemplate(scout.pubkey, 'restart'));
    expect((await host.beat()).commands).toHaveLength(1);
  });

  test("keeps an agent's memory through a rotation, a thief's rotation and a recovery", async () => {
    const first = await newPerson();
    const agent = await relay.outsideAgent(`outside${count}`, first);
    const values = async (memory) => (await memory.list()).map(({ value }) => value);
    await agent.wilco.memory().set('a', 'one');
    await agent.wilco.memory().set('b', 'two');
    const code = await addRecovery(relay, first);
    const second = await rotate(relay, first);
    const renewed = relay.actor(agent.name, agent.key, attest(second.key, agent.pubkey));
    await renewed.wilco.memory().set('a', 'three');
    expect(await values(second.wilco.memory(agent.name))).toEqual(['three', 'two']);

    const thief = relay.actor('thief');
    const change = signChange((await second.wilco.call('keys.get', {})).history, {
      type: 'rotate',
      by: second.key,
      key: thief.key,
      at: Date.now(),
    });
    await thief.wilco.call('keys.change', { change, sealedKeys: [] });
    const last = await recover(relay, code);
    expect(await values(last.wilco.memory(agent.name))).toEqual(['three', 'two']);
    await last.wilco.memory(agent.name).remove('b');
    expect(await values(renewed.wilco.memory())).toEqual(['three']);
    // The earlier versions are erased, not just hidden.
    expect((await renewed.wilco.call('memory.list', {})).events).toHaveLength(2);
  });

  test('makes one change for a repeated request, and only one of two that race', async () => {
    const old = await newPerson();
    const next = relay.actor(old.name);
    const change = signChange((await old.wilco.call('keys.get', {})).history, {
      type: 'rotate',
      by: old.key,
      key: next.key,
      at: Date.now(),
    });
    for (const _ of [1, 2]) await next.wilco.call('keys.change', { change, sealedKeys: [] });
    const rivals = [relay.actor('a'), relay.actor('b')];
    const results = await Promise.allSettled(rivals.map(({ key }) => rotateKey(relay.url, next.key, key)));
    expect(results.map((it) => it.reason?.reason ?? 'done').sort()).toEqual(['done', 'replaced']);
    const { entries } = await relay.ada.wilco.call('audit.list', { person: old.name });
    expect(entries.filter(({ type }) => type === 'key_rotated')).toHaveLength(2);
  });

  test('never takes a key that the workspace has seen, nor gives its own keys to anyone else', async () => {
    const old = await newPerson();
    const [code, next] = [await addRecovery(relay, old), await rotate(relay, old)];
    for (const { key } of [old, code, relay.ada]) await expect(rotateKey(relay.url, next.key, key)).rejects.toThrow();
    expect((await next.wilco.call('me', {})).me.pubkey).toBe(next.pubkey);
    await expect(relay.ada.wilco.publish(event(9030, [['p', code.pubkey]]))).rejects.toThrow('recovery key');
  });

  test('says beforehand what a reset does not keep, announces it, and ends the recovery code', async () => {
    const { ada } = relay;
    const old = await newPerson();
    const code = await addRecovery(relay, old);
    await (await createManualHost(relay, old)).place(`scout${count}`);
    const listing = await relay.outsideAgent(`listing${count}`, ada, [old.pubkey]);
    const outside = await relay.outsideAgent(`outside${count}`, old, 'owner');
    const effects = {
      hosts: ['laptop'],
      agents: [`scout${count}`],
      outsideAgents: [outside.name],
      listedBy: [listing.name],
      hasRecoveryCode: true,
    };
    expect(await ada.wilco.call('resets.preview', { name: old.name })).toMatchObject(effects);
    const stateOf = async ({ wilco }, agent) =>
      (await wilco.send('general', `@${agent.name} hello`)).deliveries[0].state;
    const rotated = await rotate(relay, old);
    expect([await stateOf(rotated, listing), await stateOf(rotated, outside)]).not.toContain('declined');

    const earlier = parseLink((await ada.wilco.call('resets.create', { name: old.name })).url);
    const link = parseLink((await ada.wilco.call('resets.create', { name: old.name })).url);
    const next = relay.actor(old.name);
    await expect(claimReset(earlier, next.key)).rejects.toMatchObject({ reason: 'invite_invalid' });
    await expect(next.wilco.call('links.claim', { code: link.code })).rejects.toThrow('reset link');
    expect(await next.wilco.call('resets.check', link)).toMatchObject(effects);
    for (const _ of [1, 2]) await claimReset(link, next.key);
    await expect(claimReset(link, Key.generate())).rejects.toMatchObject({ reason: 'invite_exhausted' });

    const { messages } = await ada.wilco.call('messages.list', { channel: 'general', limit: 100 });
    expect(
      messages.filter(({ notice, text }) => notice === 'key_reset' && text.startsWith(`${old.name}'s`)),
    ).toHaveLength(1);
    await expect(recover(relay, code)).rejects.toThrow('no longer works');
    expect([await stateOf(next, listing), await stateOf(next, outside)]).toEqual(['declined', 'declined']);
    await relay.actor(outside.name, outside.key, attest(next.key, outside.pubkey)).wilco.call('me', {});
    expect(await stateOf(next, outside)).not.toBe('declined');
  });

  test("cannot be reset by a link that outlasts its maker's right, or its holder's membership", async () => {
    const [admin, promoted, removed] = [await newAdmin(), await newPerson(), await newPerson()];
    const links = await Promise.all([promoted, removed].map(({ name }) => admin.wilco.call('resets.create', { name })));
    await relay.ada.wilco.publish(templates.setRelayRole(promoted.pubkey, 'admin'));
    await relay.ada.wilco.publish(templates.removeFromRelay(removed.pubkey));
    await removed.wilco.call('links.claim', parseLink((await relay.ada.wilco.call('links.invite', {})).url));
    for (const { url } of links)
      await expect(claimReset(parseLink(url), Key.generate())).rejects.toMatchObject({ reason: 'invite_invalid' });
  });

  test('that was removed returns with its last key only', async () => {
    const old = await newPerson();
    const [code, next] = [await addRecovery(relay, old), await rotate(relay, old)];
    const removal = relay.ada.wilco.sign(templates.removeFromRelay(next.pubkey));
    await relay.ada.wilco.call('publish', { event: removal });
    await expect(recover(relay, code)).rejects.toMatchObject({ reason: 'removed' });
    const invite = parseLink((await relay.ada.wilco.call('links.invite', {})).url);
    await expect(old.wilco.call('links.claim', invite)).rejects.toMatchObject({ reason: 'replaced' });
    expect(await next.wilco.call('links.claim', invite)).toMatchObject({ name: old.name });
    // A repeat of the removal does not remove them again.
    await relay.ada.wilco.call('publish', { event: removal });
    expect((await next.wilco.call('me', {})).me.name).toBe(old.name);
  });
});
