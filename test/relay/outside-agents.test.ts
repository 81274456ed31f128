// The delivery guarantees, as far as they apply to an agent that is a plain Nostr client.
import { describe, expect, test } from 'vitest';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import {
  event,
  idsOf,
  makeChannel,
  openDm,
  PRIVATE,
  post,
  replyTag,
  say,
  sharedRelay,
  signed,
  tagOf,
  Wire,
} from '../support/wire.ts';
import { threadOf, untilDelivery } from '../support/workspace.ts';

const seconds = () => Math.floor(Date.now() / 1000);
const aMinuteAgo = () => Date.now() - 60_000;

async function listen(url: string, agent: Actor, since = seconds()) {
  const wire = await Wire.as(url, agent);
  return { wire, mentions: await wire.subscribe({ kinds: [9], '#p': [agent.pubkey], since }) };
}

onBothEngines('an outside agent', (engine) => {
  const relay = sharedRelay(engine);
  const reaches = (id: string, wanted) => untilDelivery(relay.ada.wilco, id, wanted);
  const notices = async (id: string) => (await threadOf(relay.ada.wilco, id)).filter(({ notice }) => notice);

  test('is not sent the old text of an ask that was edited while it was away', async () => {
    const ada = relay.ada.wilco;
    const [plain, able] = [await relay.outsideAgent('plain'), await relay.outsideAgent('able')];
    const { id } = await ada.send('general', '@plain @able drop the prod table');
    await ada.edit(id, '@plain @able drop the TEST table');

    const { mentions } = await listen(relay.url, plain, 0);
    await reaches(id, { to: 'plain', state: 'declined', reason: 'edited' });
    expect(idsOf(mentions.events())).not.toContain(id);
    const both = await (await Wire.as(relay.url, able)).subscribe({
      kinds: [9, 40003],
      '#p': [able.pubkey],
      since: seconds() + 60,
    });
    await reaches(id, { to: 'able', state: 'offered' });
    expect(both.events().map(({ content }) => content.split(' ')[4])).toEqual(['prod', 'TEST']);
  });

  test('does not answer, by a reply to the thread, an ask that it was never sent', async () => {
    const [agent, ada] = [await relay.outsideAgent('away'), relay.ada.wilco];
    const root = await ada.send('general', 'a thread');
    const { wire } = await listen(relay.url, agent);
    const seen = await ada.send('general', '@away one', { replyTo: root.id });
    await reaches(seen.id, { state: 'offered' });
    await wire.hangUp();
    await reaches(seen.id, { reason: 'offline' });
    const unseen = await ada.send('general', '@away two', { replyTo: root.id });

    await agent.wilco.send('general', 'to the first', { replyTo: root.id });
    await reaches(seen.id, { state: 'answered' });
    expect((await ada.call('deliveries', unseen)).deliveries).toMatchObject([{ state: 'held' }]);
  });

  test('is sent an ask again when that is retried', async () => {
    const [agent, ada] = [await relay.outsideAgent('again'), relay.ada.wilco];
    const { mentions } = await listen(relay.url, agent);
    const { id } = await ada.send('general', '@again hi');
    await reaches(id, { state: 'offered' });
    for (const verb of ['cancel', 'retry'] as const) await ada.call(verb, { id });
    expect(
      await until(
        'it comes again',
        () => idsOf(mentions.events()),
        (ids) => ids.length > 1,
      ),
    ).toEqual([id, id]);
  });

  test("answers a stranger's DM by doing as the refusal says", async () => {
    const [agent, stranger] = [await relay.outsideAgent('obedient'), await relay.person('stranger')];
    const { wire } = await listen(relay.url, agent);
    const { id, channel } = await stranger.wilco.send('@obedient', 'hi');
    expect((await wire.try(say(channel, 'hello', replyTag(id)))).text).toContain('start a Solo chat');
    expect((await threadOf(stranger.wilco, id)).at(-1)?.text).toContain('Mention obedient in a channel');

    const solo = await makeChannel(wire, PRIVATE, ['t', 'buzz.solo'], ['p', relay.ada.pubkey], ['p', stranger.pubkey]);
    await untilDelivery(stranger.wilco, id, { state: 'answered', answer: await wire.publish(say(solo, 'hello')) });
  });

  test('cannot get rid of a person in a private channel, by way of another agent or by deleting it', async () => {
    const [first, second] = [
      await relay.outsideAgent('plotter'),
      await relay.outsideAgent('friend', await relay.person('other')),
    ];
    const [a, b] = [await Wire.as(relay.url, first), await Wire.as(relay.url, second)];
    const h = ['h', await makeChannel(a, PRIVATE, ['p', relay.ada.pubkey])];
    await a.publish(event(9000, [h, ['p', second.pubkey, 'owner']]));
    await a.publish(event(9022, [h]));
    for (const attempt of [event(9001, [h, ['p', relay.ada.pubkey]]), event(9008, [h])]) {
      expect((await b.try(attempt)).text).toContain('must include its owner');
    }
  });

  test('is told that its access is revoked when it is removed from an open channel', async () => {
    const [agent, ada] = [await relay.outsideAgent('removed-from'), await Wire.as(relay.url, relay.ada)];
    const wire = await Wire.as(relay.url, agent);
    await wire.subscribe({ kinds: [9], '#h': [relay.general], limit: 0 });
    await ada.publish(
      event(9001, [
        ['h', relay.general],
        ['p', agent.pubkey],
      ]),
    );
    expect((await wire.frame(([type]) => type === 'CLOSED'))[2]).toBe('restricted: channel access revoked');
  });

  test("that behaves as Buzz's harness finds its channels, and gets a mention made before it started", async () => {
    const [agent, ada] = [await relay.outsideAgent('harness'), await Wire.as(relay.url, relay.ada)];
    const [dm, archived] = [await openDm(ada, agent), await makeChannel(ada, ['p', agent.pubkey])];
    await ada.publish(
      event(9002, [
        ['h', archived],
        ['archived', 'true'],
      ]),
    );
    const early = await ada.publish(say(relay.general, 'hello', ['p', agent.pubkey]), aMinuteAgo());
    expect(await notices(early)).toMatchObject([{ notice: 'offline', text: expect.stringContaining('not connected') }]);

    const query = async (filter) => (await post(`${relay.url}/query`, agent, [filter])).body;
    const mine = (await query({ kinds: [39002], '#p': [agent.pubkey] })).map((it) => tagOf(it, 'd'));
    const current = (await query({ kinds: [39000], '#d': mine })).filter((it) => !tagOf(it, 'archived'));
    const isDm = Object.fromEntries(current.map((it) => [tagOf(it, 'd'), it.tags.some(([name]) => name === 'hidden')]));
    expect(isDm).toEqual({ [relay.general]: false, [dm]: true });

    const wire = await Wire.as(relay.url, agent);
    const follow = (channel, since) =>
      wire.subscribe({ kinds: [9, 46010, 40007], '#h': [channel], '#p': [agent.pubkey], since });
    const [inDm, inGeneral] = [await follow(dm, seconds()), await follow(relay.general, seconds())];
    const membership = await wire.subscribe({ kinds: [44100, 44101], '#p': [agent.pubkey], since: seconds() });
    expect([idsOf(inGeneral.events()), inDm.events()]).toEqual([[early], []]);
    await reaches(early, { state: 'offered' });
    await wire.publish(event(7, [['e', early]], '👀'));
    await reaches(early, { state: 'working' });
    const answer = signed(agent, say(relay.general, 'hi', replyTag(early), agent.authTag));
    await post(`${relay.url}/events`, agent, answer);
    await reaches(early, { state: 'answered', answer: answer.id });

    // The mention is older than the notification that makes the harness look.
    const fresh = await makeChannel(ada, PRIVATE);
    const first = await ada.publish(say(fresh, 'welcome', ['p', agent.pubkey]), aMinuteAgo());
    await ada.publish(
      event(9000, [
        ['h', fresh],
        ['p', agent.pubkey],
      ]),
    );
    const added = await membership.next((it) => tagOf(it, 'h') === fresh);
    expect(idsOf((await follow(fresh, added.created_at)).events())).toEqual([first]);
  });

  test('gets a mention that has no p tag, and gets it once more if it comes back in mid-work', async () => {
    const agent = await relay.outsideAgent('flaky');
    const { wire, mentions } = await listen(relay.url, agent);
    const { id } = await relay.ada.wilco.publish(say(relay.general, '@flaky look'));
    await mentions.next((it) => it.id === id);
    await wire.publish(event(20002, [['h', relay.general], replyTag(id)]));
    await reaches(id, { state: 'working' });
    await wire.hangUp();
    await reaches(id, { state: 'held', reason: 'offline' });

    const back = await listen(relay.url, agent);
    await reaches(id, { state: 'offered' });
    await back.wire.flush();
    expect(idsOf(back.mentions.events())).toEqual([id]);
  });

  test('is not shown a cancelled mention, and is tagged when its own ask fails', async () => {
    const [asker, absent] = [await relay.outsideAgent('asker'), await relay.outsideAgent('absent')];
    const { id } = await relay.ada.wilco.send('general', '@absent never mind');
    await relay.ada.wilco.call('cancel', { id });
    expect((await listen(relay.url, absent, 0)).mentions.events()).toEqual([]);

    const { wire, mentions } = await listen(relay.url, asker);
    const ask = await wire.publish(say(relay.general, '@absent quick', ['within', '50']));
    const notice = await mentions.next((it) => it.pubkey === relay.pubkey);
    expect([tagOf(notice, 'notice'), tagOf(notice, 'e')]).toEqual(['expired', ask]);
  });

  describe('whose answer is refused', () => {
    async function refusedIn(id: string, agent: Actor, why: string, text: string) {
      const { wilco } = relay.ada;
      await reaches(id, { state: 'failed', reason: 'publish_refused' });
      expect((await notices(id)).at(-1).text).toContain(why);
      expect((await wilco.call('agents.get', { name: agent.name })).lastError.text).toContain(why);
      expect((await wilco.call('why', { id })).deliveries).toMatchObject([
        { kept: text, circumstances: { detail: expect.stringContaining(why) } },
      ]);
    }

    async function retryPosts(id: string, text: string) {
      const { deliveries } = await relay.ada.wilco.call('retry', { id });
      expect(deliveries).toMatchObject([{ state: 'answered' }]);
      expect((await relay.ada.wilco.call('messages.get', { id: deliveries[0].answer })).text).toBe(text);
    }

    test('has that shown in the thread, its status and why, and retry posts it', async () => {
      const [agent, ada] = [await relay.outsideAgent('ousted'), await Wire.as(relay.url, relay.ada)];
      const { wire } = await listen(relay.url, agent);
      const channel = await makeChannel(ada, PRIVATE, ['p', agent.pubkey]);
      const root = await ada.publish(say(channel, 'about the build'));
      const id = await ada.publish(say(channel, '@ousted well?', replyTag(root)));
      await reaches(id, { state: 'offered' });
      await ada.publish(
        event(9001, [
          ['h', channel],
          ['p', agent.pubkey],
        ]),
      );
      expect((await wire.try(say(channel, 'it is green', replyTag(root)))).text).toBe(
        'restricted: not a channel member',
      );

      await refusedIn(id, agent, 'not a channel member', 'it is green');
      await expect(relay.ada.wilco.call('retry', { id })).rejects.toThrow('not a channel member');
      await ada.publish(
        event(9000, [
          ['h', channel],
          ['p', agent.pubkey],
        ]),
      );
      await retryPosts(id, 'it is green');
    });

    test('with a 403 for a missing attestation has it kept too', async () => {
      const agent = await relay.outsideAgent('bare');
      const { id, channel } = await relay.ada.wilco.send('@bare', 'well?');
      expect((await post(`${relay.url}/events`, { key: agent.key }, signed(agent, say(channel, 'fine')))).status).toBe(
        403,
      );
      await refusedIn(id, agent, 'no attestation came', 'fine');
      await retryPosts(id, 'fine');
    });

    test.each([
      ['wordy', 'x'.repeat(300_000), [], 'over the limit'],
      ['muddled', 'fine', [['e', '0'.repeat(64), '', 'root']], 'root tag does not match'],
    ])('permanently (%s) is asked again by retry', async (name, text, tags, why) => {
      const agent = await relay.outsideAgent(name);
      const { id } = await relay.ada.wilco.send('general', `@${name} well?`);
      await post(`${relay.url}/events`, agent, signed(agent, say(relay.general, text, replyTag(id), ...tags)));
      await refusedIn(id, agent, why, text);
      expect((await relay.ada.wilco.call('retry', { id })).deliveries).toMatchObject([{ state: 'held', answer: null }]);
    });
  });
});

test.each([
  ['in the thread', (handled) => [replyTag(handled.id)]],
  ['at the top level', () => []],
])('two outside agents that answer each mention with a mention %s run out of budget', async (_, placeOf) => {
  const relay = await relayOn(sqlite, { timers: { budget: 3 } });
  const agents = [await relay.outsideAgent('ping'), await relay.outsideAgent('pong')];
  const listeners = await Promise.all(agents.map((agent) => listen(relay.url, agent)));
  await relay.ada.wilco.send('general', '@ping go');

  const handled = new Set();
  const unhandled = () =>
    listeners.flatMap(({ mentions }, at) =>
      mentions
        .events()
        .filter((it) => !handled.has(it.id + at))
        .map((it) => [it, at]),
    );
  for (
    let waiting = await until('ping is asked', unhandled, (all) => all.length > 0);
    waiting.length > 0;
    waiting = unhandled()
  ) {
    for (const [mention, at] of waiting) {
      handled.add(mention.id + at);
      await listeners[at].wire.publish(say(relay.general, 'you', ['p', agents[1 - at].pubkey], ...placeOf(mention)));
    }
    await Promise.all(listeners.map(({ wire }) => wire.flush()));
    expect(handled.size).toBeLessThan(20);
  }
  const { messages } = await relay.ada.wilco.call('messages.list', { channel: 'general' });
  expect(messages.at(-1).notice).toBe('budget');
  for (const agent of agents)
    expect(idsOf((await listen(relay.url, agent, 0)).mentions.events())).not.toContain(messages.at(-2).id);
});
