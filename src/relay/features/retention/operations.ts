// The operations that show and change retention.
import { isDeepStrictEqual } from 'node:util';
import { pauseOf } from '../../../ledger/retention/setting.ts';
import { readGate } from '../../../policy/gate.ts';
import { isRetentionOn, type RetentionView, withAges } from '../../../protocol/retention.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { retentionOf } from '../../core/retention.ts';
import { continueDryRun } from './dry-run.ts';

const READ_STORAGE = { type: 'readStorage' } as const;

async function loadView({ node: { store }, caller }: Call): Promise<RetentionView> {
  const retention = await store.read(caller, { type: 'readMembers' }, retentionOf);
  const { days, state, lastRun } = retention;
  const paused = pauseOf(retention, store.now());
  const shared = { days, paused, isRunning: isRetentionOn(days) && !paused && state !== 'done' };
  if (readGate(store.directory, caller, READ_STORAGE)) return { ...shared, lastRun: null, database: null };
  return { ...shared, lastRun, database: await store.query(caller, READ_STORAGE).space.measure() };
}

export const retentionHandlers: OperationHandlers<`retention.${'get' | 'dryRun' | 'set' | 'resume'}`> = {
  'retention.get': loadView,

  async 'retention.dryRun'(call, { days }) {
    const retention = await call.node.store.read(call.caller, READ_STORAGE, retentionOf);
    return continueDryRun(call, withAges(retention.days, days));
  },

  async 'retention.set'(call, { days: changes }) {
    const { node, caller } = call;
    await node.store.write(caller, { type: 'setRetention' }, (tx) => {
      const before = retentionOf(tx);
      const days = withAges(before.days, changes);
      if (isDeepStrictEqual(days, before.days)) return;
      // A longer age is set without a dry run, so a change must not end a pause.
      const schedule = pauseOf(before, tx.now) ? {} : { state: 'due' as const, checkedAt: tx.now };
      tx.data.retention.put({ ...before, days, ...schedule });
      tx.audit({ type: 'retention_changed', actor: tx.party(caller), from: before.days, to: days });
    });
    return loadView(call);
  },

  async 'retention.resume'(call) {
    const { node, caller } = call;
    await node.store.write(caller, { type: 'setRetention' }, (tx) => {
      const retention = retentionOf(tx);
      if (!pauseOf(retention, tx.now)) return;
      tx.data.retention.put({ ...retention, state: 'due', checkedAt: tx.now });
      tx.audit({ type: 'retention_resumed', actor: tx.party(caller) });
    });
    return loadView(call);
  },
};
