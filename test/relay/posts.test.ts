import { expect, test } from 'vitest';
import { encodeMessageTags, threadTags } from '../../src/protocol/message-tags.ts';
import * as templates from '../../src/protocol/templates.ts';
import { onBothEngines } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';

const texts = ({ posts }) => posts.map(({ text }) => text);

onBothEngines('posts', (engine) => {
  test('the top level pages in both directions, and keeps a private thread private', async () => {
    const relay = await relayOn(engine);
    const { wilco } = relay.ada;
    const ids = [];
    for (const text of 'abcde') ids.push((await wilco.send('general', text)).id);
    await wilco.send('general', 'reply', { replyTo: ids[2] });
    const list = (input) => wilco.call('posts.list', { channel: 'general', ...input });
    const { seq } = await wilco.call('messages.get', { id: ids[2] });

    const newest = await list({ before: 2 });
    expect([texts(newest), newest.hasOlder, newest.hasNewer]).toEqual([['d', 'e'], true, false]);
    const middle = await list({ around: seq, before: 3, after: 1 });
    expect([texts(middle), middle.hasOlder, middle.hasNewer]).toEqual([['a', 'b', 'c', 'd'], false, true]);
    expect(middle.posts[2].replies).toMatchObject({ count: 1, notices: 0, from: ['ada'] });
    expect(texts(await list({ thread: ids[2] }))).toEqual(['c', 'reply']);

    await wilco.createChannel('secret', { private: true });
    const { id: thread } = await wilco.send('secret', 'hush');
    const bo = await relay.person('bo');
    for (const channel of ['general', 'secret']) {
      await expect(bo.wilco.call('posts.list', { channel, thread })).rejects.toMatchObject({ code: 'not_found' });
      await expect(bo.wilco.call('posts.changes', { channel, thread, afterSeq: 0 })).rejects.toMatchObject({
        code: 'not_found',
      });
    }
  });

  test('posts.changes returns the affected posts: an answer in parts, an edit, a removed reaction', async () => {
    const relay = await relayOn(engine);
    const { wilco } = relay.ada;
    const scout = await relay.outsideAgent('scout');
    const ask = await wilco.send('general', '@scout why?');
    const other = await wilco.send('general', 'other');
    let { head } = await wilco.call('posts.list', { channel: 'general' });
    async function changes() {
      const found = await wilco.call('posts.changes', { channel: 'general', afterSeq: head });
      head = found.head;
      return found;
    }

    const part = (text, part) => {
      const marks = encodeMessageTags({ answers: ask.deliveries[0].id, part });
      return scout.wilco.publish(
        templates.message(text, [['h', relay.general], ...threadTags({ root: ask.id, parent: ask.id }), ...marks]),
      );
    };
    const first = await part('be', { index: 1, count: 2 });
    await part('cause', { index: 2, count: 2, first: first.id });
    expect((await changes()).posts).toMatchObject([
      { id: ask.id, answers: [{ from: 'scout', text: 'because' }], replies: { count: 1 } },
    ]);

    await wilco.edit(other.id, 'edited');
    const mine = await wilco.publish(templates.reaction(other.id, '👍'));
    await scout.wilco.publish(templates.reaction(other.id, '👍'));
    expect((await changes()).posts).toMatchObject([
      { text: 'edited', reactions: [{ emoji: '👍', from: ['ada', 'scout'], mine: mine.id }] },
    ]);
    await wilco.publish(templates.deletion(relay.general, mine.id));
    expect((await changes()).posts).toMatchObject([{ reactions: [{ from: ['scout'], mine: null }] }]);
    await wilco.delete(other.id);
    expect(await changes()).toMatchObject({ posts: [], deleted: [other.id], more: false });
  });

  test('a deleted root keeps its place, but not its text, for as long as it has replies', async () => {
    const { wilco } = (await relayOn(engine)).ada;
    const { id: thread } = await wilco.send('general', 'secret');
    await wilco.edit(thread, 'edited secret');
    const first = await wilco.send('general', 'first', { replyTo: thread });
    const list = (input = {}) => wilco.call('posts.list', { channel: 'general', ...input });
    const { head: afterSeq } = await list();
    const changes = () => wilco.call('posts.changes', { channel: 'general', afterSeq });

    await wilco.delete(thread);
    const second = await wilco.send('general', 'second', { replyTo: thread });
    const posts = [{ id: thread, deleted: true, text: '', replies: { count: 2 } }];
    expect(await list()).toMatchObject({ posts });
    expect(await changes()).toMatchObject({ posts, deleted: [] });
    expect(texts(await list({ thread }))).toEqual(['', 'first', 'second']);

    for (const { id } of [first, second]) await wilco.delete(id);
    expect(await list()).toMatchObject({ posts: [] });
    expect(await changes()).toMatchObject({ posts: [], deleted: [thread] });
  });

  test('reading clears counts and acks mentions, in the channel and in each thread separately', async () => {
    const relay = await relayOn(engine);
    const { wilco } = relay.ada;
    const bo = await relay.person('bo');
    const channel = relay.general;
    const unread = async () => (await wilco.call('unread.list', {})).find((it) => it.channel === channel);
    const stateOf = async ({ id }) => (await wilco.call('deliveries', { id })).deliveries[0].state;

    const mine = await wilco.send(channel, 'mine');
    const plain = await bo.wilco.send(channel, 'plain');
    const mention = await bo.wilco.send(channel, '@ada look');
    const question = await bo.wilco.send(channel, '@ada well?', { question: true });
    await bo.wilco.send(channel, 'reply', { replyTo: mine.id });
    const inThread = await bo.wilco.send(channel, '@ada here', { replyTo: plain.id });
    const threads = [
      { id: plain.id, mentions: 1 },
      { id: mine.id, mentions: 0 },
    ];
    expect(await unread()).toEqual({ channel, readUpTo: null, unread: 3, mentions: 3, threads });

    const { head: upTo, posts } = await wilco.call('posts.list', { channel });
    await wilco.call('unread.mark', { channel, upTo });
    await wilco.call('unread.mark', { channel, upTo: 1 });
    expect(await unread()).toEqual({ channel, readUpTo: upTo, unread: 0, mentions: 1, threads });
    expect(await Promise.all([mention, question, inThread].map(stateOf))).toEqual(['acked', 'queued', 'queued']);

    for (const { id: thread } of threads) await wilco.call('unread.mark', { channel, thread, upTo });
    await wilco.call('unread.mark', { channel, upTo: posts[2].seq - 1, back: true });
    expect(await unread()).toMatchObject({ unread: 2, mentions: 1, threads: [] });
    expect(await stateOf(inThread)).toBe('acked');
  });
});
