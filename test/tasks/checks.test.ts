// When the relay queues a check, and when it stops doing so.
import { expect, test } from 'vitest';
import type { Turn } from '../../src/protocol/host-operations.ts';
import { randomHex } from '../../src/protocol/keys.ts';
import type { Check } from '../../src/protocol/tasks.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { addRevision, branchOf } from './manual-revisions.ts';

const SILENT = { type: 'final' as const, events: [] };
const FAILED = { status: 'failed' as const, output: 'broken' };
const CHECKED = { hasCheck: true };

async function startTask(channel = 'general') {
  const relay = await relayOn(sqlite);
  const [ada, host] = [relay.ada.wilco, await createManualHost(relay)];
  await host.place('builder', { respondTo: 'anyone' });
  await host.beat();
  const { id } = await ada.send(channel, '@builder build it');
  return { relay, ada, host, id, get: () => ada.call('tasks.get', { id }) };
}

test('a worktree that never stops changing gets only a few revisions, and uses up no fix', async () => {
  const { host, get } = await startTask();
  const turn = await host.take();
  await addRevision(host, turn, '+0', CHECKED);
  await host.answer(turn, 'The server is running.');
  const fixes: Array<number | undefined> = [];
  while (fixes.length < 10 && (await get()).state === 'working') {
    const check = await host.take();
    await addRevision(host, check, `+${fixes.push(check.automatic?.fixesLeft)}`, CHECKED);
    await host.finish(check, SILENT);
  }
  expect(fixes).toEqual(Array(6).fill(2));
  expect((await get()).check).toEqual({ status: 'failed', output: expect.stringContaining('keep changing') });
});

test('a fix that the agent makes in the background counts as one of its two', async () => {
  const { host, get } = await startTask();
  const turn = await host.take();
  await addRevision(host, turn, '+0', CHECKED);
  await host.answer(turn, 'Done.');
  const fixes: Array<number | undefined> = [];
  for (const round of [1, 2, 3]) {
    const check = await host.take();
    fixes.push(check.automatic?.fixesLeft);
    await host.call('check', { delivery: check.delivery, check: FAILED });
    await host.finish(check, SILENT);
    if (round === 3) break;
    const { turns } = await host.beat([], { followUps: [{ id: randomHex(16), delivery: check.delivery }] });
    await addRevision(host, turns[0], `+${round}`, CHECKED);
    await host.finish(turns[0], SILENT);
  }
  expect([fixes, (await get()).state]).toEqual([[2, 1, 0], 'review']);
});

test('a check that an agent was given after its revision can be run, and only once at a time', async () => {
  const { ada, host, get } = await startTask();
  const turn = await host.take();
  await addRevision(host, turn, '+0');
  await host.answer(turn, 'Done.');
  const recheck = () => ada.call('tasks.check', { branch: branchOf(turn).id });
  await recheck();
  const check = await host.take();
  await host.call('check', { delivery: check.delivery, check: FAILED });
  await recheck();
  await host.finish(check, SILENT);
  expect(await get()).toMatchObject({ state: 'review', check: FAILED });
});

test("a late copy of a check's report does not replace the result of the next check", async () => {
  const { ada, host, get } = await startTask();
  const turn = await host.take();
  await addRevision(host, turn, '+0', CHECKED);
  await host.answer(turn, 'Done.');
  async function runCheck(check: Check) {
    const taken = await host.take();
    const report = { delivery: taken.delivery, check };
    await host.call('check', report);
    await host.finish(taken, SILENT);
    return report;
  }
  const first = await runCheck({ status: 'passed', output: '' });
  await ada.call('tasks.check', { branch: branchOf(turn).id });
  await runCheck(FAILED);
  await host.call('check', first);
  expect((await get()).check).toEqual(FAILED);
});

test("another person's host cannot take the owner's check away", async () => {
  const { relay, ada, host, id } = await startTask();
  const herHost = await createManualHost(relay, await relay.person('cy'), 'desktop');
  await herHost.place('hers', { respondTo: 'anyone' });
  async function work(on: typeof host, turn: Turn, patch: string, hasCheck: boolean) {
    await addRevision(on, turn, patch, { hasCheck });
    await on.answer(turn, 'Done.');
    if (!hasCheck) return turn;
    const check = await on.take();
    await on.finish(check, SILENT);
    return check;
  }
  await work(host, await host.take(), '+0', false);
  await ada.send('general', '@hers go on', { replyTo: id });
  const { delivery } = await work(herHost, await herHost.take(), '+1', true);
  await ada.send('general', '@builder go on', { replyTo: id });
  await work(host, await host.take(), '+2', true);

  await herHost.call('check', { delivery, check: null });
  await ada.send('general', '@hers go on', { replyTo: id });
  await work(herHost, await herHost.take(), '+3', false);
  expect((await host.take()).automatic?.type).toBe('check');
});

test('work that was handed over in a DM is checked, and its agent sees no more of the DM', async () => {
  const { ada, host, id } = await startTask('@builder');
  await host.place('other');
  await ada.call('retry', { id, to: 'other' });
  const turn = await host.take();
  await ada.send('@builder', 'SECRET', { replyTo: id });
  await addRevision(host, turn, '+0', CHECKED);
  await host.finish(turn, { type: 'error', detail: 'it broke', retry: false });
  const check = (await host.beat()).turns.find(({ automatic }) => automatic);
  expect(check?.agent).toBe(turn.agent);
  expect(JSON.stringify(check)).not.toContain('SECRET');
});
