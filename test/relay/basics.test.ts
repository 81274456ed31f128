// NIP-01, NIP-10 and Wilco's additions to them, frame by frame.
import Database from 'better-sqlite3';
import pg from 'pg';
import { signSchnorr } from 'tiny-secp256k1';
import { beforeAll, expect, test } from 'vitest';
import { eventId } from '../../src/protocol/event.ts';
import { onBothEngines } from '../support/engines.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { event, idsOf, makeChannel, post, replyTag, say, sharedRelay, signed, Wire } from '../support/wire.ts';

async function runSql(database: string, statement: string) {
  if (!database.startsWith('postgres')) return void new Database(database).exec(statement).close();
  const client = new pg.Client(database);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

onBothEngines('the wire', (engine) => {
  const relay = sharedRelay(engine);
  let ada: Wire;
  let bo: Wire;
  let boActor: Actor;
  beforeAll(async () => {
    boActor = await relay.person('bo');
    ada = await Wire.as(relay.url, relay.ada, relay.scope);
    bo = await Wire.as(relay.url, boActor, relay.scope);
  });

  test('history comes newest first, then EOSE, then live events until CLOSE', async () => {
    const channel = await makeChannel(ada);
    const [, second, third] = await Promise.all(
      [9, 6, 3].map((ago) => ada.publish(say(channel, 'hi'), Date.now() - ago * 1000)),
    );
    const subscription = await bo.subscribe({ kinds: [9], '#h': [channel], limit: 2 });
    expect(subscription.end).toEqual(['EOSE', subscription.id]);
    const live = await ada.publish(say(channel, 'live'));
    subscription.close();
    await bo.flush();
    await ada.publish(say(channel, 'too late'));
    await bo.flush();
    expect(idsOf(subscription.events())).toEqual([third, second, live]);
  });

  test('a deletion by address spares a newer version (NIP-09)', async () => {
    const now = Date.now();
    const id = await ada.publish(event(30023, [['d', 'draft']], 'newer'), now);
    const deletion = event(5, [['a', `30023:${relay.ada.pubkey}:draft`]]);
    expect((await ada.try(deletion, now - 5000)).ok).toBe(false);
    expect(idsOf(await bo.query({ ids: [id] }))).toEqual([id]);
    await ada.publish(deletion, now);
    expect(await bo.query({ ids: [id] })).toEqual([]);
  });

  test('a bare private tag makes a channel private, for those who may (NIP-29)', async () => {
    const [made, changed] = [await makeChannel(ada, ['private']), await makeChannel(ada)];
    const change = event(9002, [['h', changed], ['topic', 'plans'], ['private']]);
    await bo.publish(event(9021, [['h', changed]]));
    expect((await bo.try(event(9021, [['h', changed]]))).text).toBe('duplicate: already a member');
    expect((await bo.try(change)).text).toBe('invalid: actor not authorized');
    await ada.publish(change);
    for (const channel of [made, changed]) expect((await relay.ada.wilco.channel(channel)).private).toBe(true);
  });

  test("a join request's code is shown to nobody (NIP-43)", async () => {
    const subscription = await bo.subscribe({ kinds: [28934] });
    const reply = await ada.try(event(28934, [['-'], ['claim', 'code']]));
    expect(reply).toMatchObject({ ok: true, text: 'duplicate: already a member' });
    await bo.flush();
    expect(subscription.events()).toEqual([]);
  });

  test('a subscription by #p alone gets live events', async () => {
    const subscription = await bo.subscribe({ '#p': [boActor.pubkey], limit: 0 });
    const id = await ada.publish(say(relay.general, 'for you', ['p', boActor.pubkey]));
    await bo.flush();
    expect(idsOf(subscription.events())).toEqual([id]);
  });

  test('every refused EVENT gets an OK with the reason', async () => {
    const good = signed(relay.ada, say(relay.general, 'x'));
    const own = (template, at?) => signed(relay.ada, template, at);
    const cases = [
      [{ ...good, content: 'changed' }, 'invalid: bad event id or signature'],
      [{ ...good, sig: 'f'.repeat(128) }, 'invalid: bad event id or signature'],
      [{ ...good, kind: '9' }, 'invalid: malformed event: kind'],
      [signed(boActor, say(relay.general, 'x')), 'invalid: event pubkey does not match authenticated identity'],
      [own(say(relay.general, 'x'), Date.now() + 905_000), 'invalid: event timestamp too far from server time'],
      [own(event(39000)), 'restricted: relay-only kind'],
      [own(event(3700)), 'restricted: relay-only kind'],
      [own(event(12)), 'restricted: unknown event kind'],
      [own(event(9)), 'invalid: channel-scoped events must include an h tag'],
      [own(say(crypto.randomUUID(), 'x')), 'restricted: not a channel member'],
      [own(event(7, [['e', good.id]], '+')), 'invalid: reaction target event not found'],
    ];
    for (const [sent, text] of cases)
      expect(await ada.submit(sent)).toMatchObject({ ok: false, text: expect.stringContaining(text) });
    expect((await ada.submit(good)).ok).toBe(true);
    expect(await ada.submit(good)).toMatchObject({ ok: true, text: expect.stringMatching(/^duplicate:/) });
  });

  test.each([
    ['not json', 'NOTICE', 'not JSON'],
    ['{}', 'NOTICE', 'a frame is a JSON array'],
    ['["REG","a",{}]', 'NOTICE', 'Did you mean REQ?'],
    ['["REQ",7,{}]', 'NOTICE', 'a subscription id is a string'],
    ['["REQ","a"]', 'CLOSED', 'give 1 to 10 filters'],
    ['["REQ","a",{"ids":["abc"]}]', 'CLOSED', 'ids.0: must be 64 lowercase hex digits'],
    ['["REQ","a",{"search":"x"},{}]', 'CLOSED', 'error: mixed search and non-search filters not supported'],
    ['["REQ","a",{"page":2}]', 'CLOSED', 'page works only in POST /query'],
    ['["EVENT"]', 'OK', 'malformed event'],
  ])('the frame %s gets a %s', async (text, type, why) => {
    const wire = await Wire.as(relay.url, relay.ada);
    const answer = await wire.exchange(text, () => true);
    expect([answer[0], answer.at(-1)]).toEqual([type, expect.stringContaining(why)]);
  });

  test('a reply needs its parent in the channel, and the right root', async () => {
    const root = await ada.publish(say(relay.general, 'root'));
    const child = await bo.publish(say(relay.general, 'child', replyTag(root)));
    const nested = await ada.publish(say(relay.general, 'nested', ['e', root, '', 'root'], replyTag(child)));
    const lone = await ada.publish(say(relay.general, 'lone', ['e', root, '', 'root']));
    const threadOf = async (id) => (await relay.ada.wilco.call('messages.get', { id })).thread;
    expect(await Promise.all([child, nested, lone].map(threadOf))).toEqual([root, root, lone]);

    expect((await ada.try(say(await makeChannel(ada), 'x', replyTag(root)))).text).toBe(
      'invalid: reply parent not found',
    );
    expect((await ada.try(say(relay.general, 'x', ['e', lone, '', 'root'], replyTag(child)))).text).toBe(
      'invalid: root tag does not match thread ancestry',
    );
  });

  test('reactions, edits and deletions', async () => {
    const channel = await makeChannel(ada);
    const id = await bo.publish(say(channel, 'first words'));
    const on = (kind, content = '') =>
      event(
        kind,
        [
          ['h', channel],
          ['e', id],
        ],
        content,
      );
    const reaction = await ada.publish(event(7, [['e', id]], '+'));
    expect(idsOf(await bo.query({ kinds: [7], '#h': [channel] }))).toEqual([reaction]);
    expect(await ada.try(on(7, '+'))).toMatchObject({ ok: false, text: 'duplicate: reaction already exists' });

    expect((await ada.try(on(40003, 'mine'))).text).toBe('invalid: edit target not found or not editable by you');
    expect((await ada.try(on(5))).text).toBe('invalid: deletion target not found or not deletable by you');
    await bo.publish(on(40003, 'second thoughts'));
    expect(await relay.ada.wilco.call('messages.get', { id })).toMatchObject({ text: 'second thoughts', edited: true });

    await ada.publish(on(9005));
    expect(await bo.query({ kinds: [9, 40003], '#h': [channel] })).toEqual([]);
    expect(await bo.query({ search: 'thoughts' })).toEqual([]);
  });

  test('only the newest replaceable event stays', async () => {
    const now = Date.now();
    const version = (ago) => ada.publish(event(30078, [['d', 'state']], String(ago)), now - ago * 1000);
    for (const ago of [20, 5, 10]) await version(ago);
    expect(await ada.query({ kinds: [30078] })).toMatchObject([{ content: '5' }]);
  });

  test('a write key makes a write that is signed again happen once, whatever its clock says', async () => {
    const channel = await makeChannel(ada);
    const keyed = say(channel, 'once', ['key', 'k1']);
    const first = await ada.publish(keyed);
    expect(await ada.try(keyed, Date.now() - 3_600_000)).toMatchObject({
      ok: true,
      text: expect.stringMatching(/^duplicate:/),
    });
    expect((await relay.ada.wilco.publish(say(channel, 'once'), 'k1')).id).toBe(first);
    const theirs = await bo.publish(keyed);
    expect(idsOf(await ada.query({ kinds: [9], '#h': [channel], after_seq: 0 }))).toEqual([first, theirs]);
  });

  test('after_seq replays in order, uncapped, and joins live events while writes continue', async () => {
    const channel = await makeChannel(ada);
    // The usual signer would take most of this test's time.
    const signQuickly = (n: number) => {
      const fields = {
        ...say(channel, String(n)),
        pubkey: relay.ada.pubkey,
        created_at: Math.floor(Date.now() / 1000) - (n % 7),
      };
      const id = eventId(fields);
      return {
        ...fields,
        id,
        sig: Buffer.from(signSchnorr(Buffer.from(id, 'hex'), relay.ada.key.exportBytes())).toString('hex'),
      };
    };
    const all = Array.from({ length: 1200 }, (_, n) => signQuickly(n));
    await Promise.all(all.slice(0, 1050).map((sent) => ada.submit(sent)));

    const filter = { kinds: [9], '#h': [channel], after_seq: 0, limit: 5 };
    const joining = [];
    for (let at = 1050; at < all.length; at += 5) {
      if (at % 50 === 0) joining.push(bo.subscribe(filter));
      await Promise.all(all.slice(at, at + 5).map((sent) => ada.submit(sent)));
    }
    const subscriptions = await Promise.all(joining);
    await bo.flush();
    for (const { events, frames, end } of subscriptions) {
      expect(idsOf(events())).toEqual(idsOf(all));
      const numbers = frames().map((frame) => frame[3].seq);
      expect(numbers).toEqual(numbers.toSorted((a, b) => a - b));
      expect(end[2]).toEqual({ head: expect.any(Number), log: expect.any(String) });
    }
    const { seq } = subscriptions[0].frames()[1189][3];
    expect(idsOf(await bo.query({ ...filter, after_seq: seq }))).toEqual(idsOf(all.slice(1190)));
    expect(await bo.query({ kinds: [9], '#h': [channel], limit: 5000 })).toHaveLength(1000);
  });

  test('a failed query or write says so, and never ends in a plain EOSE', async () => {
    const broken = await relayOn(engine);
    const wire = await Wire.as(broken.url, broken.ada);
    await runSql(broken.database, 'alter table event rename to elsewhere');
    const failure = expect.stringMatching(/^error: internal server error/);
    for (const filter of [{ kinds: [9] }, { after_seq: 0 }, { search: 'x' }])
      expect((await wire.subscribe(filter)).refusal).toEqual(failure);
    expect(await wire.count({})).toEqual(failure);
    expect(await wire.try(say(broken.general, 'x'))).toMatchObject({ ok: false, text: failure });
    expect(await post(`${broken.url}/query`, broken.ada, [{}])).toEqual({ status: 500, body: { error: failure } });
    expect(wire.frames.filter(([type]) => type === 'EOSE')).toEqual([]);

    await runSql(broken.database, 'alter table elsewhere rename to event');
    const id = await wire.publish(say(broken.general, 'x'));
    expect(idsOf(await wire.query({ kinds: [9] }))).toEqual([id]);
    expect(broken.errors.splice(0)).toHaveLength(6);
  });
});
