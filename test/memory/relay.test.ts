import { createHmac } from 'node:crypto';
import { decrypt, encrypt, getConversationKey } from 'nostr-tools/nip44';
import { expect, test } from 'vitest';
import { toSlug } from '../../src/protocol/memory.ts';
import { onBothEngines } from '../support/engines.ts';
import { sharedRelay } from '../support/wire.ts';

test('a typed slug is normalised, and an invalid one is refused', () => {
  expect([' Core ', 'Deploy/Staging', 'mem/core'].map(toSlug)).toEqual(['core', 'mem/deploy/staging', 'mem/core']);
  for (const bad of ['', 'a b', '../x', 'mem/', 'x'.repeat(65)]) expect(() => toSlug(bad)).toThrow('is not a slug');
});

onBothEngines('memory', (engine) => {
  const relay = sharedRelay(engine);

  test("is read and written in Buzz's format, and the relay sees neither slug nor value", async () => {
    const fizz = await relay.outsideAgent('fizz');
    const secret = getConversationKey(relay.ada.key.exportBytes(), fizz.pubkey);
    const d = (slug: string) => createHmac('sha256', secret).update(`agent-memory/v1/d-tag\0${slug}`).digest('hex');
    const tags = (slug: string) => [
      ['d', d(slug)],
      ['p', relay.ada.pubkey],
    ];
    await fizz.wilco.memory().set('core', 'I am fizz');
    await fizz.wilco.memory().set('old', 'soon gone');
    await fizz.wilco.memory().remove('old');
    const { events } = await relay.ada.wilco.call('memory.list', { agent: 'fizz' });
    expect(events.map((event) => [event.kind, event.tags, JSON.parse(decrypt(event.content, secret))])).toEqual([
      [30174, tags('core'), { slug: 'core', profile: 'I am fizz' }],
      [30174, tags('mem/old'), { slug: 'mem/old', value: null }],
    ]);

    const sealed = encrypt(JSON.stringify({ slug: 'mem/theirs', value: 'from Buzz' }), secret);
    await fizz.wilco.publish({ kind: 30174, tags: tags('mem/theirs'), content: sealed });
    await fizz.wilco.publish({ kind: 30174, tags: tags('mem/misfiled'), content: sealed });
    await fizz.wilco.publish({ kind: 30174, tags: tags('mem/broken'), content: 'no cipher' });
    expect(await relay.ada.wilco.memory('fizz').list()).toMatchObject([
      { slug: 'core', value: 'I am fizz', by: 'agent' },
      { slug: 'mem/theirs', value: 'from Buzz' },
    ]);
  });

  test('the last write wins, even within one second, and what the owner removes is erased', async () => {
    const pop = await relay.outsideAgent('pop');
    const [own, owners] = [pop.wilco.memory(), relay.ada.wilco.memory('pop')];
    for (const value of ['1', '2', '3', '4', '5']) {
      await own.set('count', value);
      expect((await own.get('count')).value).toBe(value);
    }
    await expect(owners.set('count', '6')).rejects.toThrow('An outside agent reads only');
    await owners.remove('count');
    await expect(own.get('count')).rejects.toThrow('There is no memory entry mem/count');
    expect((await pop.wilco.call('memory.list', {})).events.map(({ pubkey }) => pubkey)).toEqual([relay.ada.pubkey]);
    await own.set('count', 'again');
    expect(await owners.list()).toMatchObject([{ value: 'again' }]);
  });

  test('is only for the agent and its owner, is listed across pages, and has a size limit', async () => {
    const [zip, sibling, bo] = [
      await relay.outsideAgent('zip'),
      await relay.outsideAgent('zap'),
      await relay.person('bo'),
    ];
    await Promise.all(Array.from({ length: 51 }, (_, n) => zip.wilco.memory().set(`n${n}`, 'x')));
    expect(await zip.wilco.memory().list()).toHaveLength(51);
    for (const { wilco } of [sibling, bo]) {
      await expect(wilco.memory('zip').list()).rejects.toThrow('only zip and its owner');
      await expect(wilco.memory('zip').set('core', 'x')).rejects.toThrow('only zip and its owner');
    }
    await expect(bo.wilco.memory().list()).rejects.toThrow('--agent NAME');
    await expect(zip.wilco.memory().set('big', 'é'.repeat(40_000))).rejects.toThrow('and the limit is 65535');
  });
});
