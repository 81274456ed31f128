// Whatever was under way when a backup was taken may have been done since, so none of it goes on by itself.
import { nextTime } from '../../protocol/workflow/definition.ts';
import { liveLeases } from '../core/ledger-store.ts';
import type { Desk } from '../core/transaction.ts';
import { endLease } from '../features/hosts/leases.ts';
import { cancelRuns } from '../features/workflows/runs.ts';

const WHY = 'the workspace was restored from a backup, and it may have been done since';

/** Runs at each start, before anyone is served, and acts once for each restored log. */
export function settleRestoration(desk: Desk, log: string): void {
  const { facts, ledger, directory, now } = desk;
  const restoration = facts.restorations.get(log);
  if (!restoration || restoration.settled) return;
  facts.restorations.put({ ...restoration, settled: true });

  for (const pubkey of directory.identities.keys()) {
    for (const { id } of ledger.books.openTo(pubkey)) ledger.apply(id, { type: 'restore' });
    for (const command of facts.commands.where('pending_for', pubkey))
      facts.commands.put({ ...command, state: 'failed', error: `It was not carried out: ${WHY}.` });
  }
  for (const lease of liveLeases(facts)) endLease(desk, lease);
  for (const workflow of facts.workflows.where('state', 'saved')) {
    cancelRuns(desk, workflow.id, WHY);
    if (workflow.dueAt !== null && workflow.dueAt <= now)
      facts.workflows.put({ ...workflow, dueAt: nextTime(workflow.definition.trigger, now) });
  }
}
