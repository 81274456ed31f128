// Background work that fails or hangs: what goes on, and what is reported.
import { expect, test, vi } from 'vitest';
import { save } from '../../src/client/workflows.ts';
import { Ledger } from '../../src/ledger/ledger.ts';
import { DeliveryQueries } from '../../src/store/delivery-queries.ts';
import { RetentionQueries } from '../../src/store/retention/retention-queries.ts';
import { StepQueries } from '../../src/store/step-queries.ts';
import { makeRelayHome, workflow } from '../backup/sample-workspace.ts';
import { changeRows, runSql } from '../support/database.ts';
import { sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { untilDelivery } from '../support/workspace.ts';
import { doctor, finds } from './support.ts';

function diagnose(relay: TestRelay) {
  const machine = new Machine({ WILCO_DATABASE: relay.database });
  makeRelayHome(machine.home, relay);
  return doctor(machine);
}

async function readiness({ url }: TestRelay) {
  const response = await fetch(`${url}/ready`);
  return { status: response.status, ...((await response.json()) as { stalled?: string[]; failing?: number }) };
}

const takeLog = ({ errors }: TestRelay) => errors.splice(0).map((line) => JSON.parse(line));
const hello = { action: 'send_message', text: 'hello' };

test('a schedule whose code throws is put off and reported, and the others run', async () => {
  const relay = await relayOn(sqlite);
  const { wilco } = relay.ada;
  const bad = await save(wilco, 'general', workflow('Bad', { on: 'schedule', cron: '0 0 1 1 *' }, hello));
  const good = await save(wilco, 'general', workflow('Good', { on: 'schedule', cron: '0 0 1 1 *' }, hello));
  await relay.restart(async () => {
    await changeRows(relay.database, 'workflow', 'true', (row) => {
      if (row.id === bad.id) row.definition.trigger.cron = 'never';
      return { ...row, dueAt: 1 };
    });
    await runSql(relay.database, 'update workflow set due_at = 1');
  });
  await until(
    'the other has run',
    () => wilco.call('workflows.runs', { workflow: good.id }),
    ([run]) => run?.state === 'done',
  );
  expect(await readiness(relay)).toEqual({ status: 200, ok: true, failing: 1 });
  finds('relay.failing', await diagnose(relay), `workflow ${bad.id}`);
  expect(takeLog(relay)).toMatchObject([{ type: 'workflow', id: bad.id }]);
});

test('a delivery whose deadline throws fails after three tries, and other deadlines pass meanwhile', async () => {
  const relay = await relayOn(sqlite);
  const { wilco } = relay.ada;
  await relay.outsideAgent('fizz');
  const { apply } = Ledger.prototype;
  const spy = vi.spyOn(Ledger.prototype, 'apply').mockImplementation(function (id, input) {
    if (input.type === 'tick' && this.store.get(id)?.within === 1) throw new TypeError('a bug');
    return apply.call(this, id, input);
  });
  testScope.atEnd(() => spy.mockRestore());
  const [bad, good] = await Promise.all([1, 2].map((within) => wilco.send('general', '@fizz hi', { within })));
  await untilDelivery(wilco, good.id, { state: 'expired' });
  const { id } = await untilDelivery(wilco, bad.id, { state: 'failed', reason: 'damaged' });
  finds('relay.damaged', await diagnose(relay), id, `wilco why ${id.slice(0, 8)}`);
  expect(takeLog(relay)).toMatchObject([{ type: 'delivery', id, err: { message: 'a bug' } }]);
});

test('loops that hang or fail are reported and stop no other, and only an essential one fails /ready', async () => {
  let release = (_: string[]): void => undefined;
  const hung = vi.spyOn(StepQueries.prototype, 'turnsIn').mockReturnValue(new Promise((end) => (release = end)));
  const failing = vi.spyOn(DeliveryQueries.prototype, 'due').mockRejectedValue(new Error('no such index'));
  const relay = await relayOn(sqlite, { timers: { lease: 1000 } });
  testScope.atEnd(() => [release([]), hung.mockRestore(), failing.mockRestore()]);
  const { wilco } = relay.ada;
  await save(wilco, 'general', workflow('Echo', { on: 'message_posted' }, hello));
  await wilco.send('general', 'anyone?');
  await until(
    'the workflow has run',
    () => wilco.call('workflows.list', {}),
    ([{ lastRun }]) => lastRun?.state === 'done',
  );

  const seen = await until(
    'both are stalled',
    () => readiness(relay),
    ({ stalled }) => stalled?.length === 2,
  );
  expect(seen).toEqual({ status: 503, ok: false, reason: 'stalled', stalled: ['deadlines', 'old_steps'] });
  finds('relay.stalled', await diagnose(relay), '"deadlines"');
  failing.mockRestore();
  await expect.poll(() => readiness(relay)).toEqual({ status: 200, ok: true, stalled: ['old_steps'] });
  expect(takeLog(relay)).toMatchObject([{ loop: 'deadlines' }]);
});

test('retention that keeps failing part of the way is reported, and so is its pause', async () => {
  const leftovers = vi.spyOn(RetentionQueries.prototype, 'leftovers').mockThrow(new Error('no such table'));
  const relay = await relayOn(sqlite, { timers: { lease: 1000 } });
  testScope.atEnd(() => leftovers.mockRestore());
  await relay.ada.wilco.call('retention.set', { days: { messages: 30 } });
  await until('it is stalled', async () => (await readiness(relay)).stalled?.includes('retention'));
  expect(takeLog(relay)).toMatchObject([{ loop: 'retention' }]);
  await relay.restart(() => changeRows(relay.database, 'retention', 'true', (row) => ({ ...row, checkedAt: 1 })));
  finds('retention.paused', await diagnose(relay), 'wilco retention resume');
});
