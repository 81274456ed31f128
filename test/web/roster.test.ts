import { expect, test } from 'vitest';
import type { Post } from '../../src/protocol/operations/posts.ts';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { Timeline } from '../../src/web/conversation/timeline.ts';
import { diffRosters } from '../../src/web/workspace/roster.ts';
import { rotate } from '../keys/support.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';

test('after each change to the members a timeline equals a fresh one, and has fetched only the posts that name them', async () => {
  const relay = await relayOn(sqlite);
  const [bo, cy] = [await relay.person('bo'), await relay.person('cy')];
  await relay.ada.wilco.send('general', 'about nobody');
  await bo.wilco.send('general', 'first');
  await cy.wilco.send('general', 'second');
  await relay.ada.wilco.send('general', 'thanks, @Cy');

  const client = relay.ada.wilco.withDisplayNames();
  let fetched: string[] = [];
  const recording = relay.ada.wilco.withDisplayNames();
  recording.call = async (name, input) => {
    const result = await client.call(name, input);
    if (name === 'posts.list') fetched.push(...(result as { posts: Post[] }).posts.map(({ text }) => text));
    return result;
  };
  const timeline = new Timeline(recording, { channel: relay.general });
  await timeline.open();

  async function fetchedAfter(change: () => Promise<unknown>) {
    const before = await client.call('who', {});
    await change();
    fetched = [];
    await timeline.followRoster(diffRosters(before, await client.call('who', {})));
    expect(timeline.range.get()?.posts).toEqual((await client.call('posts.list', { channel: relay.general })).posts);
    return fetched;
  }
  expect(await fetchedAfter(() => relay.person('di'))).toEqual([]);
  expect(await fetchedAfter(() => rotate(relay, bo))).toEqual(['first']);
  expect(await fetchedAfter(() => client.publish(removeFromRelay(cy.pubkey)))).toEqual(['second', 'thanks, @Cy']);
});
