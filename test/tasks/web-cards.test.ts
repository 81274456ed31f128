// Which revisions a message shows, from what the relay says about it.
import { expect, test } from 'vitest';
import type { Wilco } from '../../src/client/wilco.ts';
import { describeWork } from '../../src/host/tasks/text.ts';
import { withoutBranchLine } from '../../src/protocol/task-lines.ts';
import { describeState, revisionsUnder } from '../../src/web/review/revisions.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { threadOf } from '../support/workspace.ts';
import { addRevision } from './manual-revisions.ts';

async function cardsUnder(wilco: Wilco, message: string, inThread: boolean) {
  const found = await wilco.call('tasks.forMessages', { messages: [message] });
  return found.flatMap((it) =>
    revisionsUnder(it, message, inThread).map(
      (revision) => `${revision.number}: ${describeState(it.task, revision, 'ada').text}`,
    ),
  );
}

test("only the plain line that names an answer's branch is left out", () => {
  expect(withoutBranchLine(`Done.\n\n${describeWork({ branch: 'wilco/fix-it-3fa2b1c4', conflicts: [] })}`)).toBe(
    'Done.',
  );
  for (const text of [
    `Done.\n\n${describeWork({ branch: 'wilco/fix-it-3fa2b1c4', conflicts: ['wilco/a'] })}`,
    'Done.\n\nBranch `wilco/ and any words`.',
    'Branch `wilco/fix-it-3fa2b1c4`.',
  ])
    expect(withoutBranchLine(text)).toBe(text);
});

onBothEngines('the cards under messages', (engine) => {
  async function setUp() {
    const relay = await relayOn(engine);
    const host = await createManualHost(relay);
    await host.place('builder');
    await host.beat();
    return { relay, host, ada: relay.ada.wilco };
  }

  test('a thread has each revision under its answer, and its channel has the newest', async () => {
    const { host, ada } = await setUp();
    const { id } = await ada.send('general', '@builder one');
    for (const patch of ['+one', '+two']) {
      if (patch === '+two') await ada.send('general', '@builder two', { replyTo: id });
      const turn = await host.take();
      await addRevision(host, turn, patch);
      await host.answer(turn, 'Done.');
    }
    const thread = await threadOf(ada, id);
    expect(await Promise.all(thread.map((it) => cardsUnder(ada, it.id, true)))).toEqual([
      [],
      ['1: Replaced by revision 2'],
      [],
      ['2: Ready for your review'],
    ]);
    expect(await cardsUnder(ada, id, false)).toEqual(['2: Ready for your review']);
    const [{ revisions }] = await ada.call('tasks.forMessages', { messages: [id] });
    expect(revisions.map(({ largestFiles }) => largestFiles.map(({ path }) => path))).toEqual([[], ['a.txt']]);
  });

  test('a revision with no branch has nothing to land, and one in a DM is not shown to others', async () => {
    const { relay, host, ada } = await setUp();
    const { id } = await ada.send('@builder', 'edit it');
    const turn = await host.take();
    await addRevision(host, turn, '+one', { branch: null });
    await host.answer(turn, 'Done.');
    expect(await cardsUnder(ada, id, false)).toEqual(['1: Edited in place: nothing to land']);
    const [{ revisions }] = await ada.call('tasks.forMessages', { messages: [id] });
    expect(revisions[0].largestFiles).toMatchObject([{ path: 'a.txt' }]);
    expect(await (await relay.person('bo')).wilco.call('tasks.forMessages', { messages: [id] })).toEqual([]);
  });

  test("a check's output is left out", async () => {
    const { host, ada } = await setUp();
    const { id } = await ada.send('general', '@builder one');
    const turn = await host.take();
    await addRevision(host, turn, '+one', { hasCheck: true });
    await host.answer(turn, 'Done.');
    const { delivery } = await host.take();
    await host.call('check', { delivery, check: { status: 'failed', output: 'walrus' } });
    const found = await ada.call('tasks.forMessages', { messages: [id] });
    expect(found[0].revisions[0].check?.status).toBe('failed');
    expect(JSON.stringify(found)).not.toContain('walrus');
  });
});
