// The last line of an answer, which says where the work is.
import { messageOf } from '../../protocol/errors.ts';
import type { PublishedWork } from './publish.ts';
import type { SetUpFailure } from './set-up.ts';

const MAX_QUOTED_LENGTH = 400;
const SHORT_COMMIT_LENGTH = 12;

/** The agent chooses its branches' names and can shape git's errors, so they must not end the code span or the line. */
const code = (text: string): string =>
  `\`${text
    .replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+/gu, ' ')
    .replaceAll('`', "'")
    .slice(-MAX_QUOTED_LENGTH)}\``;

function explain({ blocked, isAhead }: PublishedWork): string[] {
  if (!blocked) return isAhead ? ["It also has commits of the owner's that the worktree does not have yet."] : [];
  const commit = code(blocked.tip.slice(0, SHORT_COMMIT_LENGTH));
  const cause =
    blocked.obstacle === 'checkedOut'
      ? "is checked out in the owner's repository"
      : `has commits of the owner's that this work lacks. To join them, ask for a merge of ${commit}`;
  return [`${code(blocked.branch)} was not moved, because it ${cause}.`];
}

/** `changes` says whether the worktree has uncommitted changes, or why that is not known. */
export function describeWork(work: PublishedWork | undefined, worktree: string, changes: boolean | Error): string {
  const parts = [
    work ? `Branch ${code(work.branch)}` : `No branch: see ${code(worktree)}`,
    ...(work?.copyOf ? [`a copy of the worktree's ${code(work.copyOf)}`] : []),
    ...(changes === true ? [`with uncommitted changes in ${code(worktree)}`] : []),
    ...(changes instanceof Error ? [`whose worktree cannot be read: ${code(changes.message)}`] : []),
  ];
  return [`${parts.join(', ')}.`, ...(work ? explain(work) : [])].join(' ');
}

export const describeFailure = (error: unknown): string =>
  `The commits are still only in the worktree, because its branch cannot be brought to the owner: ${code(messageOf(error))}`;

export const describeSetUpFailure = ({ task, cause }: SetUpFailure): string =>
  `[Wilco could not ${task}: ${code(cause)}]`;
