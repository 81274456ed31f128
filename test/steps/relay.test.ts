import { expect, test } from 'vitest';
import { refreshSteps } from '../../src/client/steps.ts';
import { OPT_IN_KINDS } from '../../src/protocol/filter.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { stepLimits } from '../../src/protocol/steps.ts';
import { tablesOf } from '../backup/tables.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { Wire } from '../support/wire.ts';
import { reportSteps } from './support.ts';

const PLAN = [{ text: 'Find the bug', status: 'completed' as const }];

onBothEngines('steps', (engine) => {
  async function startTurn() {
    const relay = await relayOn(engine);
    const [bo, cy, host] = [await relay.person('bo'), await relay.person('cy'), await createManualHost(relay)];
    await host.place('scout', { respondTo: [bo.pubkey] });
    const { id: message } = await relay.ada.wilco.send('general', '@scout fix it');
    const turn = await host.take();
    const { ada } = relay;
    const seenBy = ({ wilco } = ada) => refreshSteps(wilco, turn.delivery);
    const storedRows = async () => {
      const { step, step_turn } = await tablesOf(relay.database);
      return step.length + step_turn.length;
    };
    return { relay, ada, bo, cy, host, message, turn, seenBy, storedRows };
  }

  test('each reader gets only their share, by operation and on the wire', async () => {
    const { relay, bo, cy, host, message, turn, seenBy } = await startTurn();
    const wire = await Wire.as(relay.url, cy);
    await wire.subscribe({}, { kinds: [...OPT_IN_KINDS] });
    const command = { title: 'cat SECRET', input: 'cat SECRET', output: 'SECRET' };
    await reportSteps(host, turn, [command, { title: 'wilco mem get', output: 'MEMORY', isPrivate: true }], PLAN);
    const { delivery, attempt } = turn;
    const draft = { text: '', fromModel: true };
    await host.call('activity', { turns: [{ delivery, attempt, quietMs: 0, tool: 'cat SECRET', draft }] });

    expect((await seenBy()).turns[0].steps).toMatchObject([command, { output: 'MEMORY' }]);
    expect((await seenBy(bo)).turns[0].steps).toMatchObject([command, { output: '', isPrivate: true }]);
    expect(await seenBy(cy)).toMatchObject({ maySeeSteps: false, turns: [{ plan: PLAN, toolCalls: 2, steps: [] }] });
    const list = await cy.wilco.call('deliveries.list', { messages: [message] });
    expect(list.steps).toEqual([{ delivery, toolCalls: 2, failed: 0, plan: { completed: 1, total: 1 } }]);
    const kinds = () => wire.frames.map((frame) => frame[2]?.kind);
    await until('both have come', kinds, (seen) => seen.includes(Kind.stepsHint) && seen.includes(Kind.activity));
    expect(JSON.stringify([wire.frames, list, await seenBy(cy)])).not.toMatch(/SECRET|MEMORY/);
  });

  test("a stranger's DM shows only counts, and nobody outside it sees anything", async () => {
    const { ada, bo, host, turn } = await startTurn();
    await host.answer(turn, 'Done.');
    await bo.wilco.send('@scout', 'psst');
    const inDm = await host.take();
    await reportSteps(host, inDm, [{ title: 'a word in private' }], PLAN);
    const { turns } = await refreshSteps(bo.wilco, inDm.delivery);
    expect(turns).toMatchObject([{ toolCalls: 1, plan: [], steps: [] }]);
    await expect(refreshSteps(ada.wilco, inDm.delivery)).rejects.toMatchObject({ code: 'not_found' });
  });

  test('a client fetches only what changed, in pages, and a late report undoes nothing', async () => {
    const { ada, host, turn, seenBy } = await startTurn();
    const many = Array.from({ length: stepLimits.stepsPerTurn }, () => ({ status: 'running' as const }));
    await reportSteps(host, turn, many);
    const first = await seenBy();
    expect(first.turns[0].steps).toHaveLength(stepLimits.stepsPerTurn);

    await reportSteps(host, turn, [{ index: 7, version: 2000, output: 'new' }], PLAN);
    await reportSteps(host, turn, many);
    const [{ id, version }] = first.turns;
    const changes = await ada.wilco.call('steps.get', { delivery: turn.delivery, versions: { [id]: version } });
    expect(changes.turns).toMatchObject([{ version: 2000, plan: PLAN, steps: [{ index: 7, output: 'new' }] }]);
    expect(await refreshSteps(ada.wilco, turn.delivery, first)).toEqual(await seenBy());
  });

  test('attempts and background work are listed under the ask, and an ended turn has no running step', async () => {
    const { host, turn, seenBy } = await startTurn();
    await reportSteps(host, turn, [{ status: 'running' }]);
    await host.finish(turn, { type: 'released' });
    const second = await host.take();
    await host.answer(second, 'I will report.');
    await reportSteps(host, second, [{ title: 'reported after the answer' }]);
    const [followUp] = (await host.beat([], { followUps: [{ id: 'build', delivery: turn.delivery }] })).turns;
    await reportSteps(host, followUp, [{ status: 'running' }]);
    expect((await seenBy()).turns).toMatchObject([
      { cause: 'ask', attempt: 1, isRunning: false, steps: [{ status: 'unfinished' }] },
      { cause: 'ask', attempt: 2, steps: [{ title: 'reported after the answer' }] },
      { cause: 'follow_up', isRunning: true, steps: [{ status: 'running' }] },
    ]);
  });

  test("a host cannot report another agent's turn, or one that has not begun", async () => {
    const { relay, bo, host, turn, storedRows } = await startTurn();
    const other = await createManualHost(relay, bo);
    const { pubkey: agent } = await other.place('rival');
    await expect(reportSteps(other, turn, [{}])).rejects.toMatchObject({ code: 'auth_error' });
    await expect(reportSteps(other, { ...turn, agent }, [{}])).rejects.toMatchObject({ code: 'user_error' });
    await expect(reportSteps(host, { ...turn, attempt: 2 }, [{}])).rejects.toMatchObject({ code: 'user_error' });
    expect(await storedRows()).toBe(0);
  });

  test('steps go with their message, and do not come back', async () => {
    const { ada, host, message, turn, storedRows } = await startTurn();
    await reportSteps(host, turn, [{}]);
    expect(await storedRows()).toBe(2);
    await ada.wilco.delete(message);
    await reportSteps(host, turn, [{ version: 2 }]);
    expect(await storedRows()).toBe(0);
  });
});
