// As much of the promise as a plain Nostr client allows.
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
const A_MINUTE_AGO = () => Date.now() - 60_000;

async function listen(url: string, agent: Actor, since = seconds()) {
  const wire = await Wire.as(url, agent);
  return { wire, mentions: await wire.subscribe({ kinds: [9], '#p': [agent.pubkey], since }) };
}

onBothEngines('an outside agent', (engine) => {
  const relay = sharedRelay(engine);
  const reaches = (id: string, wanted) => untilDelivery(relay.ada.wilco, id, wanted);
  const notices = async (id: string) => (await threadOf(relay.ada.wilco, id)).filter(({ notice }) => notice);

  test("that behaves as Buzz's harness finds its channels, and gets a mention made before it started", async () => {
    const [agent, ada] = [await relay.outsideAgent('harness'), await Wire.as(relay.url, relay.ada)];
    const [dm, archived] = [await openDm(ada, agent), await makeChannel(ada, ['p', agent.pubkey])];
    await ada.publish(
      event(9002, [
        ['h', archived],
        ['archived', 'true'],
      ]),
    );
    const early = await ada.publish(say(relay.general, 'hello', ['p', agent.pubkey]), A_MINUTE_AGO());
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
    const first = await ada.publish(say(fresh, 'welcome', ['p', agent.pubkey]), A_MINUTE_AGO());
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

    test('by a 403 for want of its attestation has it kept too', async () => {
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
    ])('for good, as %s, is asked again by retry', async (name, text, tags, why) => {
      const agent = await relay.outsideAgent(name);
      const { id } = await relay.ada.wilco.send('general', `@${name} well?`);
      await post(`${relay.url}/events`, agent, signed(agent, say(relay.general, text, replyTag(id), ...tags)));
      await refusedIn(id, agent, why, text);
      expect((await relay.ada.wilco.call('retry', { id })).deliveries).toMatchObject([{ state: 'held', answer: null }]);
    });
  });
});

test.each([
  ['in the thread', (heard) => [replyTag(heard.id)]],
  ['at the top level', () => []],
])('two outside agents that answer each mention with a mention %s run out of budget', async (_, placeOf) => {
  const relay = await relayOn(sqlite, { timers: { budget: 3 } });
  const agents = [await relay.outsideAgent('ping'), await relay.outsideAgent('pong')];
  const listeners = await Promise.all(agents.map((agent) => listen(relay.url, agent)));
  await relay.ada.wilco.send('general', '@ping go');

  const heard = new Set();
  const unheard = () =>
    listeners.flatMap(({ mentions }, at) =>
      mentions
        .events()
        .filter((it) => !heard.has(it.id + at))
        .map((it) => [it, at]),
    );
  for (
    let waiting = await until('ping is asked', unheard, (all) => all.length > 0);
    waiting.length > 0;
    waiting = unheard()
  ) {
    for (const [mention, at] of waiting) {
      heard.add(mention.id + at);
      await listeners[at].wire.publish(say(relay.general, 'you', ['p', agents[1 - at].pubkey], ...placeOf(mention)));
    }
    await Promise.all(listeners.map(({ wire }) => wire.flush()));
    expect(heard.size).toBeLessThan(20);
  }
  const { messages } = await relay.ada.wilco.call('messages.list', { channel: 'general' });
  expect(messages.at(-1).notice).toBe('budget');
  for (const agent of agents)
    expect(idsOf((await listen(relay.url, agent, 0)).mentions.events())).not.toContain(messages.at(-2).id);
});
