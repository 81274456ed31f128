// Landing and discarding. Both are for the branch's owner, and both ask first.
import { lazy } from 'react';
import { discard } from '../../client/tasks.ts';
import { showConfirmation, showDialog } from '../ui/dialogs.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { openBranchOf, type RevisionProps } from './revisions.ts';

const LandDialog = lazy(() => import('./land-dialog.tsx'));

/** Leaves out what the user cannot do with this revision. */
export function useActions({ task, revision }: RevisionProps): { showLand?: () => void; showDiscard?: () => void } {
  const { wilco, me } = useWorkspace();
  const branch = openBranchOf(task, revision);
  if (branch?.owner !== me.name) return {};
  const showLand = (): void => showDialog(<LandDialog id={task.id} commit={revision.commit} />);
  const showDiscard = (): void =>
    showConfirmation(
      { title: 'Discard these changes?', verb: 'Discard', onConfirm: () => discard(wilco, task, branch) },
      `This deletes the branch ${branch.name} and its worktrees, and stops any agent that is working on it. The thread and its diffs stay.`,
    );
  return { showLand: revision.files > 0 ? showLand : undefined, showDiscard };
}
