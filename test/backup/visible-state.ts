import type { Wilco } from '../../src/client/wilco.ts';
import { digest } from '../../src/protocol/event.ts';

const SEARCH_TERMS = ['grüße', '世界', '3e4f2a', 'quarterly', 'narwhal', 'walrus', 'regretted', 'private', 'forty'];

/** What the sample workspace shows its owner, without anything that time or a restore may change. */
export async function readVisibleState(wilco: Wilco) {
  const channels = (await wilco.call('channels.list', {})).toSorted((a, b) => a.id.localeCompare(b.id));
  const pages = await Promise.all(channels.map(({ id }) => wilco.call('messages.list', { channel: id, limit: 1000 })));
  const { workspace } = await wilco.call('me', {});
  const messages = pages.flatMap((page) => page.messages).filter((it) => it.pubkey !== workspace && !it.workflow);
  const statuses = await Promise.all(messages.map(({ id }) => wilco.call('deliveries', { id })));
  const deliveries = statuses.flatMap((it) => it.deliveries).filter(({ purpose }) => purpose === 'ask');
  const hashOf = async (file) => digest(Buffer.from(await (await wilco.download(file)).arrayBuffer()).toString('hex'));
  const searchFor = async (text: string) => [text, (await wilco.call('search', { text })).map(({ id }) => id).sort()];
  return {
    members: (await wilco.call('who', {})).map(({ name, pubkey }) => `${name} ${pubkey}`).sort(),
    channels: channels.map(({ id, name }) => ({ id, name })),
    messages: messages.map(({ id, from, text, thread, seq }) => ({ id, from, text, thread, seq })),
    deliveries: deliveries.map(({ id }) => id).sort(),
    answers: deliveries.flatMap(({ answer }) => answer ?? []).sort(),
    files: await Promise.all(messages.flatMap(({ files }) => files.map(async (it) => [it.name, await hashOf(it)]))),
    search: Object.fromEntries(await Promise.all(SEARCH_TERMS.map(searchFor))),
    memory: (await wilco.memory('scout').list()).map(({ slug, value }) => ({ slug, value })),
    workflows: (await wilco.call('workflows.list', {})).map(({ source }) => source).sort(),
  };
}
