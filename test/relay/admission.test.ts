// Who gets in: NIP-42, NIP-98, NIP-43 and attestations.
import { describe, expect, test } from 'vitest';
import { attest } from '../../src/protocol/attestation.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { sqlite } from '../support/engines.ts';
import { event, makeChannel, nip98, PRIVATE, post, say, sharedRelay, tagOf, Wire } from '../support/wire.ts';

const relay = sharedRelay(sqlite);

const agentOf = (owner, conditions = '', key = Key.generate()) =>
  relay.actor('agent', key, attest(owner.key, key.pubkey, conditions));
const signIn = (signer, options?) => new Wire(relay.url).signIn(signer, options);
const query = (signer, headers?) => post(`${relay.url}/query`, signer, [{ limit: 0 }], headers);
const about = (kind, { pubkey }, ...tags) => event(kind, [['p', pubkey], ...tags]);

describe('NIP-42', () => {
  test('EVENT, REQ and COUNT wait for AUTH', async () => {
    const wire = new Wire(relay.url);
    expect(await wire.frame(() => true)).toEqual(['AUTH', expect.stringMatching(/^[0-9a-f]{64}$/)]);
    wire.signer = relay.ada;
    const refusals = [
      (await wire.try(say(relay.general, 'x'))).text,
      (await wire.subscribe({})).refusal,
      await wire.count({}),
    ];
    expect(refusals).toEqual(Array(3).fill('auth-required: not authenticated'));
  });

  test('a proof for another relay, socket or time fails, and a socket keeps one key', async () => {
    const [wire, other] = [new Wire(relay.url), new Wire(relay.url)];
    expect(await wire.signIn(relay.ada, { relay: 'wss://elsewhere.example' })).toMatch(
      /^auth-required: verification failed: the relay tag/,
    );
    expect(await wire.signIn(relay.ada, { at: Date.now() - 125_000 })).toMatch(
      /verification failed: the signing clock/,
    );
    expect((await wire.submit(await other.authEvent(relay.ada), 'AUTH')).text).toMatch(
      /verification failed: the challenge/,
    );
    expect(await wire.signIn(relay.ada, { relay: `ws://localhost:${new URL(relay.url).port}/` })).toBeNull();
    expect(await wire.signIn(agentOf(relay.ada))).toBe('auth-required: already authenticated');
  });
});

describe('NIP-98', () => {
  test.each([
    [{ u: 'http://elsewhere.example/query' }, 'the u tag'],
    [{ method: 'GET' }, 'the method tag'],
    [{ payload: '0'.repeat(64) }, 'the payload tag'],
    [{ at: Date.now() - 125_000 }, 'the signing clock'],
  ])('%j is a 401', async (changed, why) => {
    const authorization = nip98(relay.ada, `${relay.url}/query`, '[{"limit":0}]', changed);
    expect(await query(relay.ada, { authorization })).toEqual({
      status: 401,
      body: { error: expect.stringContaining(`NIP-98: ${why}`) },
    });
  });

  test('a signature needs no payload, takes its method in any case, and works once', async () => {
    const authorization = nip98(relay.ada, `${relay.url}/query/`, '', { payload: undefined, method: 'post' });
    expect((await query(relay.ada, { authorization })).status).toBe(200);
    expect(await query(relay.ada, { authorization })).toEqual({
      status: 401,
      body: { error: 'NIP-98: replay detected' },
    });
  });
});

describe('attestation', () => {
  test('a refusal says which condition failed, on a socket and over HTTP', async () => {
    const stolen = { ...agentOf(relay.ada), key: Key.generate() };
    for (const [signer, why] of [
      [relay.actor('nobody'), 'no attestation came'],
      [stolen, "the attestation is invalid, as the owner's signature is not for this agent"],
      [agentOf(relay.ada, 'created_at<5'), 'the attestation is invalid, as its created_at condition is not met'],
      [agentOf(relay.actor('stranger')), 'the attestation is valid, but its owner'],
      [agentOf(await relay.outsideAgent('middle')), 'the attestation is valid, but its owner'],
    ]) {
      expect(await signIn(signer)).toContain(`restricted: not a relay member: ${why}`);
      expect(await query(signer)).toEqual({
        status: 403,
        body: { error: 'relay_membership_required', message: expect.stringContaining(why) },
      });
    }
    expect((await query(relay.actor('nobody'), { 'x-auth-tag': '{' })).body.message).toContain(
      'is invalid, as the tag is not',
    );
  });

  test("admits an agent whatever its kind clause, with no roster row, power or channel of its owner's", async () => {
    const ada = await Wire.as(relay.url, relay.ada);
    const secret = await makeChannel(ada, PRIVATE);
    const agent = agentOf(relay.ada, 'kind=1');
    const wire = await Wire.as(relay.url, agent);
    await wire.publish(event(0, [], '{"name":"Fizz Bot"}'));
    await wire.publish(event(0, [], '{"name":"other"}'), Date.now() + 2000);
    expect(await relay.ada.wilco.call('agents.get', { name: agent.pubkey })).toMatchObject({
      name: 'fizz-bot',
      owner: 'ada',
      respondTo: 'anyone',
    });
    expect(JSON.stringify(await ada.query({ kinds: [13534, 39002] }))).not.toContain(agent.pubkey);
    expect((await wire.try(say(secret, 'x'))).text).toBe('restricted: not a channel member');
    expect((await wire.try(about(9030, Key.generate()))).text).toBe('invalid: actor not authorized');
    expect(await signIn({ key: agent.key })).toContain('no attestation came');
  });

  test('a missing owner is not remembered, and the first proven one is permanent', async () => {
    const [ada, first] = [await Wire.as(relay.url, relay.ada), relay.actor('first')];
    const agent = agentOf(first);
    expect((await query(agent)).status).toBe(403);
    await ada.publish(about(9030, first));
    expect((await query(agent)).status).toBe(200);

    const claimed = agentOf(relay.ada, '', agent.key);
    expect((await claimed.wilco.call('me', {})).ownerPubkey).toBe(first.pubkey);
    await ada.publish(about(9031, first));
    expect(await signIn(claimed)).toBe("restricted: not a relay member: this agent's owner was removed");
  });
});

describe('membership', () => {
  test('roles decide who adds and removes, and the roster follows', async () => {
    const [admin, plain, guest] = [await relay.person('admin'), await relay.person('plain'), relay.actor('guest')];
    const [ada, asAdmin, asPlain] = await Promise.all([relay.ada, admin, plain].map((it) => Wire.as(relay.url, it)));
    const rosterChanges = await asPlain.subscribe({ kinds: [8000, 8001], limit: 0 });
    await ada.publish(about(9032, admin, ['role', 'admin']));
    for (const [wire, refused] of [
      [asPlain, about(9030, guest)],
      [asAdmin, about(9030, guest, ['role', 'admin'])],
      [asAdmin, about(9032, plain, ['role', 'admin'])],
      [asAdmin, about(9031, relay.ada)],
      [asAdmin, about(9031, admin)],
    ])
      expect((await wire.try(refused)).text).toBe('invalid: actor not authorized');
    expect((await ada.try(event(28936, [['-']]))).ok).toBe(false);

    await asAdmin.publish(about(9030, guest));
    const [roster, ...older] = await ada.query({ kinds: [13534] });
    expect(older).toEqual([]);
    expect(roster.pubkey).toBe(relay.pubkey);
    expect(roster.tags).toEqual(
      expect.arrayContaining([['-'], ['member', admin.pubkey, 'admin'], ['member', guest.pubkey, 'member']]),
    );
    await (await Wire.as(relay.url, guest)).publish(event(28936, [['-']]));
    await asPlain.flush();
    expect(rosterChanges.events().map((it) => [it.kind, tagOf(it, 'p')])).toEqual([
      [8000, guest.pubkey],
      [8001, guest.pubkey],
    ]);
  });

  test('removing someone closes their subscriptions at once, and cuts off their agents and hosts', async () => {
    const [gone, successor, host] = [await relay.person('gone'), await relay.person('successor'), relay.actor('host')];
    await host.wilco.call('links.claim', { code: parseLink((await gone.wilco.call('links.pair', {})).url).code });
    const signers = [gone, await relay.outsideAgent('orphan', gone), host];
    const wires = await Promise.all(signers.map((it) => Wire.as(relay.url, it)));
    const subscriptions = await Promise.all(wires.map((wire) => wire.subscribe({ limit: 0 })));
    const channel = await makeChannel(wires[0], PRIVATE, ['p', successor.pubkey]);
    const { token } = await gone.wilco.call('token', {});

    await relay.ada.wilco.publish(about(9031, gone));
    for (const { closed } of subscriptions) expect(await closed()).toBe('restricted: not a relay member');
    expect(await Promise.all(wires.map(({ closed }) => closed))).toEqual([1008, 1008, 1008]);
    for (const signer of signers) expect(await signIn(signer)).toMatch(/^restricted: not a relay member/);
    expect((await query(gone, { authorization: `Bearer ${token}` })).status).toBe(403);

    const [admins] = await (await Wire.as(relay.url, successor)).query({ kinds: [39001], '#d': [channel] });
    expect(admins.tags).toContainEqual(['p', successor.pubkey, 'owner']);
  });

  test('archiving hides an identity without banning it', async () => {
    const [shy, other] = [await relay.person('shy'), await relay.person('other')];
    const wire = await Wire.as(relay.url, shy);
    await expect(other.wilco.publish(about(9035, shy, ['-']))).rejects.toThrow(
      'You can archive or unarchive only yourself and your own agents',
    );
    const request = await wire.publish(about(9035, shy, ['-']));
    const [delta] = await wire.query({ kinds: [8002], '#p': [shy.pubkey] });
    expect(delta.tags).toEqual(
      expect.arrayContaining([
        ['e', request],
        ['consent', 'self', shy.pubkey],
      ]),
    );
    expect(await wire.count({ kinds: [13535], '#p': [shy.pubkey] })).toBe(1);
    await relay.ada.wilco.publish(about(9036, shy, ['-']));
    expect(await wire.count({ kinds: [13535], '#p': [shy.pubkey] })).toBe(0);
  });
});
