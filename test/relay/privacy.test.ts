import { expect, test } from 'vitest';
import { onBothEngines } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { event, makeChannel, PRIVATE, post, replyTag, say, Wire } from '../support/wire.ts';

const KINDS = [5, 7, 9, 3700, 9000, 9002, 9007, 20002, 21234, 39000, 39001, 39002, 40003, 40099];

onBothEngines('a private channel', (engine) => {
  test("reaches no outsider by any route, even the workspace's owner whose agent is in it", async () => {
    const relay = await relayOn(engine, { timers: { escalate: 100 } });
    const { ada } = relay;
    const [bo, agent] = [await relay.person('bo'), await relay.outsideAgent('fizz')];
    const [outsider, member, fizz] = await Promise.all([ada, bo, agent].map((it) => Wire.as(relay.url, it)));
    await outsider.subscribe({}, { kinds: KINDS });
    await outsider.subscribe({ kinds: KINDS, after_seq: 0 });
    const inside = await member.subscribe({}, { kinds: KINDS });

    const channel = await makeChannel(member, ['name', 'xyzzy'], PRIVATE, ['p', agent.pubkey]);
    const h = ['h', channel];
    const id = await member.publish(say(channel, 'xyzzy @fizz @ada', ['p', ada.pubkey]));
    const refused = await member.publish(say(channel, 'xyzzy @fizz'));
    for (const template of [
      event(7, [['e', id]], 'xyzzy'),
      event(40003, [h, ['e', id]], 'xyzzy again @fizz @ada'),
      event(9002, [h, ['topic', 'xyzzy']]),
      event(20002, [h]),
      event(21234, [h], 'xyzzy'),
      event(9000, [h, ['p', agent.pubkey, 'guest']]),
    ])
      await member.publish(template);
    expect((await fizz.try(say(channel, 'xyzzy', replyTag(refused)))).ok).toBe(false);
    await inside.next(({ tags }) => tags.some(([name, code]) => name === 'notice' && code === 'escalated'));
    const { deliveries } = await bo.wilco.call('deliveries', { id });
    const secrets = ['xyzzy', channel, id, refused, ...deliveries.map((delivery) => delivery.id)];

    const answers = [];
    const filters = [
      { ids: [id] },
      { '#e': [id] },
      { '#e': [id], kinds: KINDS },
      { '#d': [channel] },
      { search: 'xyzzy' },
      { '#h': [channel, crypto.randomUUID()] },
    ];
    for (const filter of filters) {
      expect(await member.count(filter)).toBeGreaterThan(0);
      expect([0, 'restricted: not a channel member']).toContain(await outsider.count(filter));
      expect((await post(`${relay.url}/count`, ada, [filter])).body).toEqual({ count: 0 });
      expect((await post(`${relay.url}/query`, ada, [filter])).body).toEqual([]);
      expect((await outsider.subscribe(filter)).events()).toEqual([]);
    }
    await outsider.subscribe({ '#p': [ada.pubkey] }, { '#h': [channel, relay.general] }, { kinds: KINDS });

    // An owner learns that their agent has work stuck, so that they can fix it, and nothing more.
    const inbox = await until(
      'ada is notified',
      () => ada.wilco.call('inbox', {}),
      ({ escalations }) => escalations.length > 0,
    );
    expect(inbox).toMatchObject({ deliveries: [], escalations: [{ agent: 'fizz', deliveries: [] }] });
    for (const name of ['who', 'sent', 'channels.list', 'agents.list']) answers.push(await ada.wilco.call(name, {}));
    answers.push(inbox, await ada.wilco.call('search', { text: 'xyzzy' }));
    expect((await ada.wilco.call('agents.get', { name: 'fizz' })).queue).toBe(0);

    const unknown = { code: 'not_found', message: expect.not.stringContaining('xyzzy') };
    for (const name of ['why', 'deliveries', 'messages.get', 'retry', 'cancel', 'resume', 'ack']) {
      for (const ref of [id, deliveries[0].id])
        await expect(ada.wilco.call(name, { id: ref })).rejects.toMatchObject(unknown);
    }
    for (const name of ['channels.get', 'messages.list', 'draft', 'search']) {
      for (const ref of [channel, 'xyzz'])
        await expect(ada.wilco.call(name, { channel: ref, text: 'x' })).rejects.toMatchObject(unknown);
    }
    for (const template of [
      (it) => event(7, [['e', it]]),
      (it) => event(5, [['e', it]]),
      (it) => say(relay.general, '', replyTag(it)),
    ])
      expect((await outsider.try(template(id))).text).toBe((await outsider.try(template('0'.repeat(64)))).text);

    const seen = JSON.stringify([outsider.frames, answers]);
    expect(secrets.filter((secret) => seen.includes(secret))).toEqual([]);
  });
});
