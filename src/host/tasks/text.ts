// What an answer says about where its work is.
import { messageOf } from '../../protocol/errors.ts';
import { branchLine } from '../../protocol/task-lines.ts';
import type { SetUpFailure } from '../worktrees/set-up.ts';
import type { AddedWork } from './add-work.ts';

const MAX_QUOTED_LENGTH = 400;
const MAX_LISTED_FILES = 5;

/** The agent chooses its files' names and can shape git's errors, so they must not end the code span or the line. */
const code = (text: string): string =>
  `\`${text
    .replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+/gu, ' ')
    .replaceAll('`', "'")
    .slice(-MAX_QUOTED_LENGTH)}\``;

export function listFiles(paths: string[]): string {
  const more = paths.length - MAX_LISTED_FILES;
  return paths.slice(0, MAX_LISTED_FILES).map(code).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export const describeSetUpFailure = ({ task, cause }: SetUpFailure): string =>
  `[Wilco could not ${task}: ${code(cause)}]`;

/** An answer's last line. */
export function describeWork({ branch, obstacle, conflicts }: AddedWork): string {
  const named = `Branch ${code(branch)}`;
  if (conflicts.length > 0)
    return `${named} does not have this work yet, because of a conflict in ${listFiles(conflicts)}.`;
  if (obstacle === 'checkedOut') return `${named} was not moved, because its owner has it checked out.`;
  if (obstacle === 'ownersCommits')
    return `${named} was not moved, because it has new commits of its owner's. The next turn merges them.`;
  return branchLine(branch);
}

export const describeFailure = (error: unknown): string =>
  `The work is still only in its worktree, because it cannot be brought to its branch: ${code(messageOf(error))}`;

export const describeRefusal = (error: unknown): string =>
  `This work cannot be reviewed or landed yet, because its revision was not published: ${code(messageOf(error))} The host tries again each minute.`;

export const ENDED_MEANWHILE =
  "The task's branch has ended meanwhile. Unless it was discarded, this turn's changes are kept: ask again to get them in a revision.";
