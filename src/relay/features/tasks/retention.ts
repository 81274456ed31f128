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

export async function removeOldDiffs({ store }: Pick<RelayNode, 'store'>, now: number): Promise<void> {
  const ids = await store.queryAsRelay().tasks.expiredRevisions(now);
  if (ids.length === 0) return;
  await store.writeAsRelay(({ data }) => {
    for (const revision of ids.flatMap((id) => data.revisions.get(id) ?? [])) {
      detachFiles(data, revision.id);
      const check = revision.check && { ...revision.check, output: '' };
      data.revisions.put({ ...revision, pack: null, check, keptUntil: null });
    }
  });
}
