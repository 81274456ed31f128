import { expect, test } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { messageOf } from '../../src/protocol/errors.ts';
import { Key } from '../../src/protocol/keys.ts';
import { limits } from '../../src/protocol/limits.ts';
import * as templates from '../../src/protocol/templates.ts';
import { DAY } from '../../src/protocol/time.ts';
import { createTokenSecret, parseTokenSecret } from '../../src/protocol/token-secret.ts';
import { startNode } from '../cluster/support.ts';
import { addRecovery, recover, reset, rotate } from '../keys/support.ts';
import { onBothEngines, postgresql, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { post } from '../support/wire.ts';
import { signGrant, tokenOf } from './support.ts';

onBothEngines('a token', (engine) => {
  /** bo's token for ada's agent. */
  async function setUp() {
    const relay = await relayOn(engine);
    const [bo, host] = [await relay.person('bo'), await createManualHost(relay)];
    const scout = await host.place('scout', { respondTo: [bo.pubkey] });
    const ci = await tokenOf(relay, bo, ['scout']);
    const lastAudited = async () =>
      (await relay.ada.wilco.call('audit.list', {})).entries.find(({ type }) => type.startsWith('token_'));
    return { relay, bo, host, scout, ci, lastAudited };
  }

  test("asks under its own name, once for each key, and leaves its owner's inbox alone", async () => {
    const { relay, bo, host, ci, lastAudited } = await setUp();
    expect(await lastAudited()).toMatchObject({ type: 'token_created', agents: [{ name: 'scout' }] });
    const [listed] = await bo.wilco.call('tokens.list', {});
    expect(listed).toMatchObject({ name: 'ci', by: 'bo', agents: ['scout'], lastUsedAt: null, expired: false });
    expect(Math.round((listed.expiresAt - Date.now()) / DAY)).toBe(90);

    const { id, channel } = await ci.wilco.send('@scout', 'why is it red?', { key: 'run-1' });
    const [{ lastUsedAt }] = await bo.wilco.call('tokens.list', {});
    expect(lastUsedAt).toBeGreaterThanOrEqual(Math.floor(listed.createdAt));
    expect((await ci.wilco.send('@scout', 'why is it red?', { key: 'run-1' })).id).toBe(id);
    const waiting = ci.wilco.wait(id);
    await host.answer(await host.take(), 'A flaky test.', undefined, { tokens: 5, costUsd: 1 });
    expect((await waiting).deliveries).toMatchObject([{ from: 'token:bo/ci', origin: 'bo', state: 'answered' }]);
    expect((await ci.wilco.call('why', { id: id.slice(0, 8) })).deliveries[0].trace.at(-1).state).toBe('answered');
    expect(await bo.wilco.call('tokens.list', {})).toMatchObject([{ lastUsedAt }]);

    await bo.wilco.call('tokens.revoke', { name: 'ci' });
    for (const { wilco } of [bo, relay.ada]) {
      const { messages } = await wilco.call('messages.list', { channel });
      expect(messages.flatMap(({ from, notice }) => (notice ? [] : from))).toEqual(['token:bo/ci', 'scout']);
      expect(await wilco.call('tasks.list', {})).toMatchObject([{ by: 'token:bo/ci' }]);
      expect(await wilco.call('usage', { by: 'person' })).toMatchObject([{ name: 'token:bo/ci', costUsd: 1 }]);
      expect((await wilco.call('inbox', {})).deliveries).toEqual([]);
      expect(await wilco.call('unread.list', {})).toContainEqual(
        expect.objectContaining({ channel, unread: 0, mentions: 0, threads: [] }),
      );
    }
  });

  test('has its tasks count as seen when they are done, but not when they fail', async () => {
    const { bo, host, ci } = await setUp();
    const done = await ci.wilco.send('@scout', 'one');
    await host.answer(await host.take(), 'fine');
    const failed = await ci.wilco.send('@scout', 'two');
    await bo.wilco.call('cancel', { id: failed.id });
    const own = await bo.wilco.send('general', '@scout three');
    await host.answer(await host.take(), 'fine');
    const listed = async (withSeen: boolean) =>
      (await bo.wilco.call('tasks.overview', { withSeen })).tasks.map(({ id, isSeen }) => [id, isSeen]).sort();
    const unseen = [own, failed].map(({ id }) => [id, false]).sort();
    expect(await listed(false)).toEqual(unseen);
    expect(await listed(true)).toEqual([...unseen, [done.id, true]].sort());
  });

  test('can be cancelled by itself or its owner, and its approvals name it', async () => {
    const { relay, bo, host, ci } = await setUp();
    const first = await ci.wilco.send('@scout', 'one');
    const { delivery, attempt } = await host.take();
    const approvals = [{ id: '1'.repeat(64), command: 'make' }];
    await host.beat([], { turns: [{ delivery, attempt, quietMs: 0, tool: null, approvals }] });
    expect(await relay.ada.wilco.call('approvals.list', {})).toMatchObject([{ requestedBy: 'token:bo/ci' }]);
    const [second, third] = [await ci.wilco.send('@scout', 'two'), await ci.wilco.send('@scout', 'three')];
    await ci.wilco.call('cancel', { id: first.id });
    await bo.wilco.call('cancel', { id: second.id });
    await expect(bo.wilco.edit(third.id, 'something else')).rejects.toThrow('not editable');
    await bo.wilco.publish({ kind: 9005, tags: Object.entries({ h: third.channel, e: third.id }), content: '' });
    expect((await ci.wilco.call('sent', {})).deliveries.map(({ state }) => state)).toEqual(Array(3).fill('cancelled'));
  });

  test('gives no more than its owner has at the time of each ask', async () => {
    const { relay, bo, ci } = await setUp();
    const fizz = await relay.outsideAgent('fizz', relay.ada, [bo.pubkey]);
    const bot = await tokenOf(relay, bo, ['fizz'], { name: 'bot' });
    const { id } = await bot.wilco.send('@fizz', 'hello');
    const [ask] = (await fizz.wilco.call('inbox', {})).deliveries;
    expect((await fizz.wilco.answer(ask, 'hello to you')).warnings).toEqual([]);
    expect((await bot.wilco.wait(id)).deliveries).toMatchObject([{ state: 'answered' }]);

    const profile = fizz.wilco.sign(templates.profile('fizz', fizz.authTag));
    await relay.ada.wilco.call('agents.add', { profile, respondTo: 'owner' });
    expect((await bot.wilco.send('@fizz', 'again')).deliveries).toMatchObject([{ reason: 'not_allowed' }]);
    await expect(tokenOf(relay, bo, ['fizz'], { name: 'late' })).rejects.toThrow('does not accept work from you');
    await bo.wilco.publish(templates.editChannel((await ci.wilco.channel('@scout')).id, { archived: 'true' }));
    await expect(ci.wilco.send('@scout', 'x')).rejects.toThrow('is archived');
  });

  test.for([
    ['its owner', 'request', ({ bo }) => bo.wilco.call('tokens.revoke', { name: 'CI' })],
    ['an admin', 'request', ({ relay }) => relay.ada.wilco.call('tokens.revoke', { name: 'token:bo/ci' })],
    ['a rotation', 'key_change', ({ relay, bo }) => rotate(relay, bo)],
    ['a recovery', 'key_change', async ({ relay, bo }) => recover(relay, await addRecovery(relay, bo))],
    ['a reset', 'key_change', ({ relay }) => reset(relay, 'bo')],
    ['a removal', 'removal', ({ relay, bo }) => relay.ada.wilco.publish(templates.removeFromRelay(bo.pubkey))],
  ] as const)('is revoked by %s, which ends its waits and its open asks', async ([, cause, revoke]) => {
    const world = await setUp();
    const { relay, ci, lastAudited } = world;
    expect((await relay.ada.wilco.call('members.belongings', { name: 'bo' })).tokens).toEqual(['ci']);
    const { id } = await ci.wilco.send('@scout', 'queued');
    const waiting = ci.wilco.wait(id).then(({ deliveries }) => deliveries[0].state, messageOf);
    await revoke(world);
    // A poll that was already being served sees the cancellation instead.
    expect(await waiting).toMatch(/ci was revoked|^cancelled$/);
    await expect(ci.wilco.upload(new File(['x'], 'x'))).rejects.toThrow('ci was revoked');
    expect((await relay.ada.wilco.call('deliveries', { id })).deliveries).toMatchObject([{ state: 'cancelled' }]);
    expect(await lastAudited()).toMatchObject({ type: 'token_revoked', cause, owner: { name: 'bo' } });
    expect(await relay.ada.wilco.call('tokens.list', { all: true })).toEqual([]);
  });

  test('stops at its expiry, and stays in the list until it is revoked', async () => {
    const { relay, bo } = await setUp();
    // On a busy machine it may expire before the relay has it.
    const create = () => tokenOf(relay, bo, ['scout'], { name: 'brief', ttlMs: 500 });
    const brief = await until('the token is made', create);
    await until('it has expired', async () => (await bo.wilco.call('tokens.list', {}))[0].expired);
    await expect(brief.wilco.send('@scout', 'x')).rejects.toThrow('the token brief expired on');
    await bo.wilco.call('tokens.revoke', { name: 'brief' });
  });

  test('is made only by a person, within the limits, and never comes back', async () => {
    const { relay, bo, scout } = await setUp();
    const agents = [scout.pubkey];
    const create = (fields = {}, by = bo, key = Key.generate()) =>
      by.wilco.call('tokens.create', signGrant(by, key, { agents, name: 'new', ...fields }));
    await expect(create({ name: 'ci' })).rejects.toThrow('already have a token called ci');
    await expect(create({ name: 'ada/ci' })).rejects.toThrow('written like a handle');
    await expect(create({ agents: [] })).rejects.toThrow('1 to 10 agents');
    await expect(create({ agents: [bo.pubkey] })).rejects.toThrow('bo is not an agent');
    for (const days of [-1, 366])
      await expect(create({ expiresAt: Date.now() + days * DAY })).rejects.toThrow('365 days');
    await expect(create({ pubkey: Key.generate().pubkey })).rejects.toThrow('must be signed');
    await expect(create({}, bo, bo.key)).rejects.toThrow('has seen that key');
    await expect(create({}, await relay.outsideAgent('fizz'))).rejects.toThrow('only a person');

    const input = signGrant(relay.ada, Key.generate(), { agents });
    await expect(bo.wilco.call('tokens.create', input)).rejects.toThrow('must be signed');
    expect(await relay.ada.wilco.call('tokens.create', input)).toEqual(
      await relay.ada.wilco.call('tokens.create', input),
    );
    await expect(bo.wilco.call('tokens.revoke', { name: 'ada/ci' })).rejects.toThrow('its owner or an admin');
    await expect(bo.wilco.call('tokens.list', { all: true })).rejects.toMatchObject({ code: 'auth_error' });
    await relay.ada.wilco.call('tokens.revoke', { name: 'ci' });
    await expect(relay.ada.wilco.call('tokens.create', input)).rejects.toThrow('has seen that key');

    await Promise.all(Array.from({ length: limits.tokens - 1 }, (_, n) => create({ name: `t${n}` })));
    await expect(create()).rejects.toThrow('at most 20 tokens');
  });
});

describeWith(postgres, 'revoking a token on one node', () => {
  test('stops it and its bearer token on every node at once', async () => {
    const relay = await relayOn(postgresql);
    const { url } = await startNode(relay);
    await relay.outsideAgent('fizz');
    const ci = await tokenOf({ url }, relay.ada, ['fizz']);
    const bearer = { authorization: `Bearer ${(await ci.wilco.call('token', {})).token}` };
    await relay.ada.wilco.call('tokens.revoke', { name: 'ci' });
    for (const headers of [{}, bearer])
      expect((await post(`${url}/api/v1/sent`, ci, {}, headers)).body.message).toContain('was revoked');
  });
});

test('a token has its own rate limit, and an unknown one is told so', async () => {
  const relay = await relayOn(sqlite, { rate: 3 });
  await relay.outsideAgent('fizz');
  const ci = await tokenOf(relay, relay.ada, ['fizz']);
  const asks = await Promise.allSettled(Array.from({ length: 6 }, (_, n) => ci.wilco.send('@fizz', `${n}`)));
  expect(asks).toContainEqual({ status: 'rejected', reason: expect.objectContaining({ code: 'rate_limited' }) });
  await relay.ada.wilco.send('general', 'mine still pass');
  const unknown = connect({ url: relay.url, token: createTokenSecret() });
  await expect(unknown.send('@fizz', 'x')).rejects.toThrow('does not know this token');
});

test('a secret is read as people paste it, and a damaged one is refused without being quoted', () => {
  const secret = createTokenSecret();
  const { pubkey } = parseTokenSecret(secret);
  for (const pasted of [`${secret}\r\n`, `\uFEFF${secret}`, `"${secret}"`])
    expect(parseTokenSecret(pasted).pubkey).toBe(pubkey);
  for (const damaged of [secret.slice(0, -1), secret.slice(0, 9) + (secret[9] === 'a' ? 'b' : 'a') + secret.slice(10)])
    expect(() => parseTokenSecret(damaged)).toThrow(/^The token has a wrong or missing character\. [^_]*$/);
  expect(() => parseTokenSecret('')).toThrow('is empty');
});
