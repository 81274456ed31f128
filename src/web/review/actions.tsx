// Landing, pushing and discarding. All are for the branch's owner, and all ask first.
import { ArrowUpFromLine, GitMerge, GitPullRequestArrow, type LucideIcon } from 'lucide-react';
import { lazy } from 'react';
import { discard } from '../../client/tasks.ts';
import {
  describeLeftovers,
  hasUnpushedRevision,
  isOpenPullRequest,
  takesPushes,
} from '../../protocol/pull-request-lines.ts';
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
  /** The first of those, unless the next step is on the forge. */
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
  const push = hasUnpushedRevision(branch) ? [action(`Push revision ${revision.number}…`, ArrowUpFromLine, true)] : [];
  if (isOpenPullRequest(pullRequest) || revision.files === 0) return push;
  const land = action('Land…', GitMerge, false);
  if (takesPushes(pullRequest)) return [...push, land];
  const open = action('Open a pull request…', GitPullRequestArrow, true);
  return pullRequest || prefersPullRequest(branch) ? [open, land] : [land, open];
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
  const waitsForMerge = takesPushes(branch.pullRequest) && !hasUnpushedRevision(branch);
  return { landActions, showLand: waitsForMerge ? undefined : landActions[0]?.show, showDiscard };
}
