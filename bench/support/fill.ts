import { eventId } from '../../src/protocol/event.ts';
import { message, reaction } from '../../src/protocol/templates.ts';
import { toSeconds } from '../../src/protocol/time.ts';
import { Store } from '../../src/store/store.ts';
import type { UnitOfWork } from '../../src/store/unit-of-work.ts';
import type { Machine } from '../../test/support/machine.ts';

const BATCH_SIZE = 1000;

export const SAMPLE_TEXTS = [
  'Looks good to me.',
  'The retry in `claim()` hides the real error. **Log it first**, then see https://example.com/runs/42.',
  'Three things are left:\n\n- the migration\n- the notes\n- the tag',
  'I read the whole trace. The lease runs out while the writer waits for its lock, so the sweeper gives the work to another host, and both then answer.',
  'This fixes it:\n\n```ts\nconst lease = await claim(id);\nif (!lease) throw new Error("no lease");\n```',
];

/** Each post starts with its number, counted back from the newest, so that all channels end with the same posts. */
function appendPost(data: UnitOfWork, channel: string, authors: string[], number: number): void {
  const createEvent = (template: ReturnType<typeof message>, authorIndex: number) => {
    const fields = {
      ...template,
      pubkey: authors[authorIndex % authors.length] ?? '',
      created_at: toSeconds(data.now),
    };
    return { ...fields, id: eventId(fields), sig: '' };
  };
  const event = createEvent(
    message(`[${number}] ${SAMPLE_TEXTS[number % SAMPLE_TEXTS.length]}`, [['h', channel]]),
    number,
  );
  const thread = event.id;
  data.index(data.append({ event, channel, thread }).seq, event.content);
  if (number % 7 === 0)
    data.append({ event: createEvent(reaction(thread, '👍'), number + 1), channel, target: thread });
  if (number % 10 !== 0) return;
  const tags = [
    ['h', channel],
    ['e', thread, '', 'reply'],
  ];
  data.append({ event: createEvent(message('Agreed.', tags), number + 1), channel, thread, depth: 1 });
}

/** Opens the store of a stopped relay. The relay's own events get blank signatures. */
export const openStore = (owner: Machine): Promise<Store> =>
  Store.open({
    database: owner.env.WILCO_DATABASE ?? '',
    workspace: owner.home.workspace().pubkey,
    sign: async (ids) => ids.map(() => '0'.repeat(128)),
    onCommit: () => undefined,
    onError: console.error,
  });

/**
 * Writes posts directly into the store of a stopped relay, some with a reply or a reaction. Their signatures are blank:
 * creating and verifying so many would take minutes, and the web app does not read them.
 */
export async function fillChannel(owner: Machine, channel: string, authors: string[], count: number): Promise<void> {
  const store = await openStore(owner);
  for (let from = count; from > 0; from -= BATCH_SIZE) {
    await store.write((data) => {
      for (let number = from; number > Math.max(0, from - BATCH_SIZE); number--)
        appendPost(data, channel, authors, number);
    });
  }
  await store.close();
}
