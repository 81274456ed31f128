// Whatever was under way when a backup was taken may have been done since, so none of it goes on by itself.
import { nextTime } from '../../protocol/workflow/definition.ts';
import { liveLeases } from '../core/ledger-store.ts';
import type { Transaction } from '../core/transaction.ts';
import { endLease } from '../features/hosts/leases.ts';
import { cancelRuns } from '../features/workflows/runs.ts';

const WHY = 'the workspace was restored from a backup, and it may have been done since';

/** Runs at each start, before anyone is served, and acts once for each restored log. */
export function holdRestoredWork(tx: Transaction, log: string): void {
  const { data, ledger, directory, now } = tx;
  const restoration = data.restorations.get(log);
  if (!restoration || restoration.applied) return;
  data.restorations.put({ ...restoration, applied: true });

  for (const pubkey of directory.identities.keys()) {
    for (const { id } of ledger.store.openTo(pubkey)) ledger.apply(id, { type: 'restore' });
    for (const command of data.commands.where('pending_for', pubkey))
      data.commands.put({ ...command, state: 'failed', error: `It was not carried out: ${WHY}.` });
  }
  for (const lease of liveLeases(data)) endLease(tx, lease);
  for (const workflow of data.workflows.where('state', 'saved')) {
    cancelRuns(tx, workflow.id, WHY);
    if (workflow.dueAt !== null && workflow.dueAt <= now)
      data.workflows.put({ ...workflow, dueAt: nextTime(workflow.definition.trigger, now) });
  }
}
