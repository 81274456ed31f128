// The tools that read and write an agent's memory.
import { byteLength } from '../protocol/event.ts';
import { formatSize } from '../protocol/files.ts';
import { formatSpan } from '../protocol/time.ts';
import { messageText, reading, tool, word } from './tool.ts';

const slug = word.describe('core, or a name like deploy/staging.');

const list = tool(
  'List your memory, which lasts across threads. Only you and your owner can read it. You can use it only while working for your owner.',
  {},
  async (_, { wilco }) => {
    const lines = (await wilco.memory().list()).map(
      ({ slug, value, at, by }) =>
        `${slug}: ${formatSize(byteLength(value))}, by ${by === 'owner' ? 'your owner' : 'you'}, ${formatSpan(Math.max(0, wilco.now() - at))} ago`,
    );
    return lines.length > 0 ? lines : ['Your memory is empty.'];
  },
);

const get = tool('Read an entry of your memory.', { slug }, async (input, { wilco }) => [
  (await wilco.memory().get(input.slug)).value,
]);

const set = tool(
  'Create or replace an entry of your memory. `core` is loaded into each session for your owner, so keep it short.',
  { slug, value: messageText },
  async (input, { wilco }) => [`Remembered as ${await wilco.memory().set(input.slug, input.value)}.`],
);

const remove = tool('Remove an entry of your memory.', { slug }, async (input, { wilco }) => [
  `Forgot ${await wilco.memory().remove(input.slug)}.`,
]);

export const memoryTools = { mem_ls: reading(list), mem_get: reading(get), mem_set: set, mem_rm: remove };
