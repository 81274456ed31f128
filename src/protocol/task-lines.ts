// A task and its changes as plain text, for the CLI and the tools.

import { shortCommit } from './commits.ts';
import type { ChangedFile, DiffStat } from './diffs.ts';
import { agentArgument } from './display-names.ts';
import { shortId } from './explain.ts';
import type { Output } from './operations/index.ts';
import { nameOfPullRequest, takesPushes } from './pull-request-lines.ts';
import type { RevisionView, TaskBranchView, TaskView } from './tasks.ts';

export type TaskWithRevisions = Output<'tasks.get'>;

const MAX_LISTED_PATHS = 5;

/** An agent chooses its files' names, so one that could pass for something else is quoted, with escapes. */
export const formatPath = (path: string): string =>
  /^\s|\s$|["\\\p{C}\p{Zl}\p{Zp}]/u.test(path)
    ? JSON.stringify(path).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (it) => `\\u{${it.codePointAt(0)?.toString(16)}}`)
    : path;

export function listPaths(paths: string[]): string {
  const more = paths.length - MAX_LISTED_PATHS;
  return paths.slice(0, MAX_LISTED_PATHS).map(formatPath).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export const formatStat = ({ files, added, removed }: DiffStat): string =>
  files === 0 ? 'no changes' : `${files} ${files === 1 ? 'file' : 'files'}, +${added} -${removed}`;

export const formatFileName = ({ path, oldPath }: ChangedFile): string =>
  oldPath === null ? formatPath(path) : `${formatPath(oldPath)} -> ${formatPath(path)}`;

/** What a file's counts do not tell. */
export const fileRemarks = ({ isBinary, oldMode, mode, patch }: ChangedFile): string[] => [
  ...(isBinary ? ['binary'] : []),
  ...(oldMode && mode && oldMode !== mode ? [`mode ${oldMode} -> ${mode}`] : []),
  ...(patch ? [] : ['too large to store']),
];

/** Whether the file is at this path or below it, now or before it was renamed. */
export function isAtPath({ path, oldPath }: ChangedFile, typed: string): boolean {
  const wanted = typed.replace(/^\.(\/|$)|\/+$/g, '');
  return wanted === '' || [path, oldPath].some((it) => it === wanted || it?.startsWith(`${wanted}/`));
}

export const openBranchesOf = ({ branches }: TaskView): TaskBranchView[] => branches.filter(({ outcome }) => !outcome);

export const unlandedBranchesOf = (task: TaskView): TaskBranchView[] =>
  openBranchesOf(task).filter(({ revision }) => revision.files > 0);

export const formatTaskState = ({ state, waitsFor }: TaskView): string =>
  waitsFor.length > 0 ? `${state}, waits for ${waitsFor.join(' and ')}` : state;

export const formatRevision = ({ number, commit, agent, turn, check }: RevisionView): string =>
  `revision ${number} (${shortCommit(commit)}) by ${agent}: ${formatStat(turn)}${check ? `; check ${check.status}` : ''}`;

function describeProgress({ baseBranch, outcome, conflict, owner, pullRequest }: TaskBranchView): string {
  if (outcome?.commit) {
    const merged = pullRequest?.state === 'merged' ? nameOfPullRequest(pullRequest) : 'it';
    const how = outcome.by ? `${outcome.by} landed it on` : `${merged} was merged into`;
    return `${how} ${baseBranch} as ${shortCommit(outcome.commit)}`;
  }
  if (outcome) return `${outcome.by} discarded it`;
  if (!conflict && takesPushes(pullRequest)) return `it goes to ${baseBranch} by pull request`;
  if (!conflict) return baseBranch === null ? 'it began on no branch' : `${owner} can land it on ${baseBranch}`;
  return `it conflicts with ${conflict.with === 'base' ? baseBranch : `${conflict.agent}'s work`} in ${listPaths(conflict.files)}`;
}

export const formatBranch = (branch: TaskBranchView): string =>
  `${branch.name} in ${branch.repository}: ${describeProgress(branch)}`;

/** The line that ends an answer from a worktree, for clients that show nothing else of its task. */
export const branchLine = (name: string): string => `Branch \`${name}\`.`;

/** Removes only the line above, with a name that a host has chosen. One that says more, as about a conflict, stays. */
export function withoutBranchLine(answer: string): string {
  const name = /`(wilco\/[a-z0-9/-]{1,80})`\.$/.exec(answer)?.[1];
  const ending = name && `\n\n${branchLine(name)}`;
  return ending && answer.endsWith(ending) ? answer.slice(0, -ending.length) : answer;
}

/** The agent's next turn in the task's thread begins with the conflict in its worktree. */
export const resolveCommand = ({ id }: TaskView, agent: string): string =>
  `wilco ask ${agentArgument(agent)} --reply-to ${shortId(id)} "Resolve the conflict."`;

export const PATCH_READERS =
  "Only the owner of the task's agents, and the people whom they answer, can read its patch.";
