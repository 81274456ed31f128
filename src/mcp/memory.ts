// The tools that read and write an agent's memory.
import { byteLength } from '../protocol/event.ts';
import { formatSize } from '../protocol/files.ts';
import { formatSpan } from '../protocol/time.ts';
import { asReadOnly, defineTool, messageTextSchema, nonEmptyString } from './tool.ts';

const slug = nonEmptyString.describe('core, or a name like deploy/staging.');

const list = defineTool(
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

const get = defineTool('Read an entry of your memory.', { slug }, async (input, { wilco }) => [
  (await wilco.memory().get(input.slug)).value,
]);

const set = defineTool(
  'Create or replace an entry of your memory. `core` is loaded into each session for your owner, so keep it short.',
  { slug, value: messageTextSchema },
  async (input, { wilco }) => [`Remembered as ${await wilco.memory().set(input.slug, input.value)}.`],
);

const remove = defineTool('Remove an entry of your memory.', { slug }, async (input, { wilco }) => [
  `Forgot ${await wilco.memory().remove(input.slug)}.`,
]);

export const memoryTools = { mem_ls: asReadOnly(list), mem_get: asReadOnly(get), mem_set: set, mem_rm: remove };
