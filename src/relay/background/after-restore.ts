// Stops the work that was in progress when a backup was taken, because it may have been done since.
import { nextScheduledTime } from '../../protocol/workflow/definition.ts';
import { liveLeases } from '../core/ledger-store.ts';
import type { Transaction } from '../core/transaction.ts';
import { endLease } from '../features/hosts/leases.ts';
import { dropDueReminders } from '../features/notifiers/reminders.ts';
import { pauseRetentionAfterRestore } from '../features/retention/restore.ts';
import { cancelRuns } from '../features/workflows/runs.ts';

const REASON = 'the workspace was restored from a backup, and it may have been done since';

/** Runs at every start, before any client is served, and acts only once for each restored log. */
export function holdRestoredWork(tx: Transaction, log: string): void {
  const { data, ledger, directory, now } = tx;
  const restoration = data.restorations.get(log);
  if (!restoration || restoration.applied) return;
  data.restorations.put({ ...restoration, applied: true });

  for (const pubkey of directory.identities.keys()) {
    for (const { id } of ledger.store.openTo(pubkey)) ledger.apply(id, { type: 'restore' });
    for (const command of data.commands.where('pending_for', pubkey))
      data.commands.put({ ...command, state: 'failed', error: `The command was not run: ${REASON}.` });
  }
  for (const lease of liveLeases(data)) endLease(tx, lease);
  dropDueReminders(tx);
  pauseRetentionAfterRestore(tx);
  for (const workflow of data.workflows.where('state', 'saved')) {
    cancelRuns(tx, workflow.id, REASON);
    if (workflow.dueAt !== null && workflow.dueAt <= now)
      data.workflows.put({ ...workflow, dueAt: nextScheduledTime(workflow.definition.trigger, now) });
  }
}
