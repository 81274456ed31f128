// Landing, pushing and discarding. All are for the branch's owner, and all ask first.
import { ArrowUpFromLine, GitMerge, GitPullRequestArrow, type LucideIcon } from 'lucide-react';
import { lazy } from 'react';
import { discard } from '../../client/tasks.ts';
import { describeLeftovers, hasUnpushedRevision, takesPushes } from '../../protocol/pull-request-lines.ts';
import type { TaskBranchView, TaskView } from '../../protocol/tasks.ts';
import { showConfirmation, showDialog } from '../ui/dialogs.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { prefersPullRequest } from './land-choice.ts';
import { openBranchOf, type RevisionProps } from './revisions.ts';

const LandDialog = lazy(() => import('./land-dialog.tsx'));

export interface LandAction {
  label: string;
  icon: LucideIcon;
  show(): void;
}

interface Actions {
  /** The ways to land the revision, with the one that the user chose last in its repository first. */
  landActions: LandAction[];
  /** The first of those. */
  showLand?: () => void;
  showDiscard?: () => void;
}

export const showLandDialog = ({ id }: TaskView, { revision }: TaskBranchView, pr: boolean): void =>
  showDialog(<LandDialog id={id} commit={revision.commit} pr={pr} />);

function listLandActions(task: TaskView, branch: TaskBranchView): LandAction[] {
  const { pullRequest, revision } = branch;
  const action = (label: string, icon: LucideIcon, pr: boolean): LandAction => ({
    ...{ label, icon },
    show: () => showLandDialog(task, branch, pr),
  });
  if (hasUnpushedRevision(branch)) return [action(`Push revision ${revision.number}…`, ArrowUpFromLine, true)];
  if (takesPushes(pullRequest) || revision.files === 0) return [];
  const both = [action('Land…', GitMerge, false), action('Open a pull request…', GitPullRequestArrow, true)];
  return pullRequest || prefersPullRequest(branch) ? both.reverse() : both;
}

/** Leaves out what the user cannot do with this revision. */
export function useActions({ task, revision }: RevisionProps): Actions {
  const { wilco, me } = useWorkspace();
  const branch = openBranchOf(task, revision);
  if (branch?.owner !== me.name) return { landActions: [] };
  const landActions = listLandActions(task, branch);
  const showDiscard = (): void =>
    showConfirmation(
      { title: 'Discard these changes?', verb: 'Discard', onConfirm: () => discard(wilco, task, branch) },
      `This deletes the branch ${branch.name} and its worktrees, and stops any agent that is working on it. The thread and its diffs stay. ${describeLeftovers(branch) ?? ''}`,
    );
  return { landActions, showLand: landActions[0]?.show, showDiscard };
}
