// Buzz's HTTP routes.
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import {
  event,
  idsOf,
  makeChannel,
  nip98,
  PRIVATE,
  post,
  replyTag,
  say,
  sharedRelay,
  signed,
  Wire,
} from '../support/wire.ts';

onBothEngines('the HTTP bridge', (engine) => {
  const relay = sharedRelay(engine);
  const call = (path, body, signer = relay.ada) => post(relay.url + path, signer, body);
  const found = async (filter) => idsOf((await call('/query', [filter])).body);

  test('/events answers in the formats of Buzz', async () => {
    const bo = await relay.person('bo');
    const sent = signed(relay.ada, say(relay.general, 'hi'));
    expect(await call('/events', sent)).toEqual({
      status: 200,
      body: { event_id: sent.id, accepted: true, message: '' },
    });
    expect((await call('/events', sent, bo)).status).toBe(403);
    expect(await call('/events', signed(bo, say(crypto.randomUUID(), 'hi')), bo)).toEqual({
      status: 400,
      body: { error: 'restricted: not a channel member' },
    });
    expect(
      await call(
        '/events',
        signed(
          bo,
          event(9007, [
            ['h', relay.general],
            ['name', 'x'],
          ]),
        ),
        bo,
      ),
    ).toMatchObject({
      status: 200,
      body: { accepted: false, message: 'duplicate: channel already exists' },
    });
  });

  test('/query and /count skip unreadable channels, and enforce the read gates', async () => {
    const cy = await Wire.as(relay.url, await relay.person('cy'));
    const [open, secret] = [await makeChannel(cy), await makeChannel(cy, PRIVATE)];
    const id = await cy.publish(say(open, 'a'));
    await cy.publish(say(secret, 'b'));
    const filters = [open, secret].map((channel) => ({ kinds: [9], '#h': [channel] }));
    expect(idsOf((await call('/query', filters)).body)).toEqual([id]);
    expect((await call('/count', filters)).body).toEqual({ count: 1 });
    for (const [kind, why] of [
      [44100, 'p-gated events require #p matching your pubkey'],
      [30174, 'agent-engram reads require authors=[self] or #p=[self]'],
      [30300, 'author-only kinds require authors=[self]'],
    ])
      expect(await call('/query', [{ kinds: [kind] }])).toEqual({ status: 403, body: { error: `restricted: ${why}` } });
  });

  test('/query pages by before_id and page, and cuts a thread by depth_limit', async () => {
    const ada = await Wire.as(relay.url, relay.ada);
    const [channel, at] = [await makeChannel(ada), Date.now()];
    const root = await ada.publish(say(channel, 'root'), at);
    const child = await ada.publish(say(channel, 'child', replyTag(root)), at);
    const nested = await ada.publish(say(channel, 'nested', replyTag(child)), at);
    const sorted = [root, child, nested].sort();
    const filter = { kinds: [9], '#h': [channel] };
    expect(await found({ ...filter, until: Math.floor(at / 1000), before_id: sorted[0] })).toEqual(sorted.slice(1));
    expect(await found({ ...filter, limit: 2, page: 2 })).toEqual(sorted.slice(2));
    expect(await found({ '#e': [root], depth_limit: 1 })).toEqual([child]);
    expect(await found({ '#e': [root], depth_limit: 2 ** 40 })).toEqual([child, nested].sort());
    expect(await found({ ...filter, after_seq: 0, limit: 2 })).toEqual([root, child]);
  });

  test.each([
    [{ top_level: true }, 'top_level: is not supported'],
    [{ feed_types: ['mentions'] }, 'feed_types: is not supported'],
    [{ depth_limit: 1 }, 'depth_limit: needs one event id in #e'],
    [{ page: 2, after_seq: 0 }, 'not with after_seq'],
  ])('/query refuses %j, and does not ignore it', async (filter, why) => {
    expect(await call('/query', [filter])).toEqual({ status: 400, body: { error: expect.stringContaining(why) } });
  });

  test('an invite admits no more than max_uses keys', async () => {
    const [first, second] = [relay.actor('first'), relay.actor('second')];
    const unbound = { authorization: nip98(relay.ada, `${relay.url}/api/invites`, '', { payload: undefined }) };
    expect((await post(`${relay.url}/api/invites`, relay.ada, {}, unbound)).status).toBe(401);
    const { body: invite } = await call('/api/invites', { max_uses: 1 });
    const { code } = invite;
    expect(invite).toEqual({
      code,
      expires_at: expect.closeTo(Date.now() / 1000 + 72 * 3600, -2),
      max_uses: 1,
      uses_remaining: 1,
      url: `${relay.url}/invite/${code}`,
    });

    const claim = (signer, code) => call('/api/invites/claim', { code }, signer);
    expect((await claim(first, code)).body).toEqual({
      status: 'joined',
      role: 'member',
      community_id: relay.pubkey,
      host: new URL(relay.url).host,
    });
    expect((await claim(first, code)).body.status).toBe('already_member');
    expect(await claim(second, code)).toMatchObject({ status: 403, body: { error: 'invite_exhausted' } });
    expect(await claim(second, 'wrong')).toMatchObject({ status: 403, body: { error: 'invite_invalid' } });
    expect((await call('/api/invites', {}, first)).status).toBe(403);
  });

  test('an invite stops working when its creator loses the right to invite', async () => {
    const admin = await relay.person('admin');
    const setRole = (role) =>
      relay.ada.wilco.publish(
        event(9032, [
          ['p', admin.pubkey],
          ['role', role],
        ]),
      );
    await setRole('admin');
    const { code } = (await call('/api/invites', {}, admin)).body;
    await setRole('member');
    expect((await call('/api/invites/claim', { code }, relay.actor('late'))).body.error).toBe('invite_invalid');
  });
});

test('an invite expires', async () => {
  const { url, ada, actor, database, restart } = await relayOn(sqlite);
  const { code } = (await post(`${url}/api/invites`, ada, { ttl_secs: 60 })).body;
  // The relay uses the database's clock, so the invite is made a minute older there.
  await restart(async () =>
    new Database(database)
      .exec("update link set body = json_set(body, '$.expiresAt', (body ->> 'expiresAt') - 60000)")
      .close(),
  );
  expect(await post(`${url}/api/invites/claim`, actor('late'), { code })).toMatchObject({
    status: 403,
    body: { error: 'invite_expired' },
  });
});
