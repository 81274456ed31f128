// Deletes the diffs of old revisions. Their counts and their checks' results stay.
import type { TaskBranch } from '../../../ledger/tasks.ts';
import { taskLimits } from '../../../protocol/tasks.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { detachFiles } from '../files/attachments.ts';

export function scheduleDiffRemoval({ data, now }: Transaction, branch: TaskBranch): void {
  for (const revision of data.revisions.where('task', branch.task))
    if (revision.branch === branch.id) data.revisions.put({ ...revision, keptUntil: now + taskLimits.keptMs });
}

function removeDiffs({ data }: Transaction, id: string): void {
  const revision = data.revisions.get(id);
  if (!revision) return;
  detachFiles(data, id);
  const check = revision.check && { ...revision.check, output: '' };
  data.revisions.put({ ...revision, pack: null, check, keptUntil: null });
}

export async function removeOldDiffs({ store, items }: RelayNode, now: number): Promise<void> {
  await items.writeAll(await store.queryAsRelay().tasks.expiredRevisions(now), {
    type: 'revision',
    apply: removeDiffs,
  });
}
