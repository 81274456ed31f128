// The commands by which an owner acts on a task's branch: land, auto-push, discard and check.
import { Argument, type Command } from 'commander';
import { discard, land, setAutoPush } from '../../client/tasks.ts';
import type { Wilco } from '../../client/wilco.ts';
import { shortCommit } from '../../protocol/commits.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import {
  AUTO_PUSH_RISK,
  describeLeftovers,
  isOpenPullRequest,
  nameOfPullRequest,
  takesPushes,
} from '../../protocol/pull-request-lines.ts';
import { formatStat, openBranchesOf, resolveCommand, type TaskWithRevisions } from '../../protocol/task-lines.ts';
import { type TaskBranchView, type TaskView, taskLimits } from '../../protocol/tasks.ts';
import { branchAtRevision, conflictError, noBranchError, onlyUnlandedBranch } from '../choose-branch.ts';
import { define } from '../help.ts';
import { durationParser, optionParser, parseRevisionOption, userError } from '../input.ts';
import { isJson, note, show } from '../output.ts';
import { connect } from '../session.ts';
import { createStopSignal } from '../stop-signal.ts';
import { handleOf } from '../task-lookup.ts';
import { changeLines, exitCodeOfCheck, loadCheckProgress, waitForCheck } from '../task-progress.ts';
import { adviceLines } from '../text/tasks.ts';

interface BranchOptions {
  revision?: string;
}

interface LandOptions extends BranchOptions {
  message?: string;
  force?: boolean;
  pr?: boolean;
  autoPush?: boolean;
}

function parseCommitMessage(text: string): string {
  if (text.trim() === '') throw userError("it is empty. Leave it out to use the request's first line.");
  if (text.trim().length <= taskLimits.messageLength) return text;
  throw userError(`the limit is ${taskLimits.messageLength} characters.`);
}

const loadTask = (wilco: Wilco, id: string): Promise<[TaskWithRevisions, string]> =>
  Promise.all([wilco.call('tasks.get', { id }), handleOf(wilco)]);

function checkOwner({ name, owner }: TaskBranchView, viewer: string, verb: string): void {
  if (owner !== viewer)
    throw new WilcoError('auth_error', `${name} is in ${owner}'s repository, so only ${owner} can ${verb} it.`);
}

/** A task that has landed gives the branch that did, so that landing again succeeds. */
function branchToLand(task: TaskWithRevisions, revision: string | undefined): TaskBranchView {
  if (revision !== undefined) return branchAtRevision(task, revision, 'land');
  const landed = task.state === 'landed' && task.branches.findLast(({ outcome }) => outcome?.type === 'landed');
  const branch = onlyUnlandedBranch(task, 'land') ?? landed;
  if (branch) return branch;
  throw noBranchError(task, 'land');
}

/** Adds the command that hands a conflict to an agent, unless one is already at work. */
async function withHandOver(wilco: Wilco, id: string, branch: TaskBranchView, error: unknown): Promise<unknown> {
  if (!(error instanceof WilcoError && error.code === 'conflict')) return error;
  const task = await wilco.call('tasks.get', { id });
  const conflict = task.branches.find((it) => it.id === branch.id)?.conflict;
  if (!conflict || task.state === 'working') return error;
  return conflictError(`${error.message}\n  ${resolveCommand(task, conflict.agent)}`);
}

function describePush(
  { pullRequest: earlier, revision }: TaskBranchView,
  { name, pullRequest }: TaskBranchView,
): string {
  const place = pullRequest?.state === 'open' ? nameOfPullRequest(pullRequest) : name;
  if (!takesPushes(earlier))
    return `${pullRequest?.state === 'open' ? 'Opened' : 'Pushed'} ${place}: ${formatStat(revision)}.`;
  return earlier?.revision === revision.commit
    ? `Revision ${revision.number} is already in ${place}.`
    : `Pushed revision ${revision.number} to ${place}.`;
}

function landingLines(task: TaskView, before: TaskBranchView): string[] {
  const after = task.branches.find(({ id }) => id === before.id) ?? before;
  const { outcome, baseBranch, repository, revision, pullRequest } = after;
  if (pullRequest && !outcome)
    return [
      describePush(before, after),
      ...(pullRequest.url ? [pullRequest.url] : []),
      ...(pullRequest.autoPush ? ['New revisions are pushed automatically.'] : []),
    ];
  if (pullRequest?.state === 'merged') {
    const leftOut = `Revision ${revision.number} is not in it. Ask its agent, in the task's thread, to go on with it.`;
    const merged = `It has landed: ${nameOfPullRequest(pullRequest)} was merged.`;
    return pullRequest.revision === revision.commit ? [merged] : [merged, leftOut];
  }
  const where = `on ${baseBranch} in ${repository}${outcome?.commit ? ` as ${shortCommit(outcome.commit)}` : ''}`;
  return [before.outcome ? `It has already landed ${where}.` : `Landed ${where}: ${formatStat(revision)}.`];
}

async function landTask(id: string, { revision, message, force, pr, autoPush }: LandOptions): Promise<void> {
  const wilco = connect();
  const [task, viewer] = await loadTask(wilco, id);
  const branch = branchToLand(task, revision);
  checkOwner(branch, viewer, 'land');
  if (branch.outcome?.type === 'discarded') throw conflictError(`${branch.name} was discarded, so it cannot land.`);
  if (!branch.outcome) {
    const isPush = pr || isOpenPullRequest(branch.pullRequest);
    if (autoPush !== undefined && !isPush)
      throw userError(`--${autoPush ? '' : 'no-'}auto-push is for a pull request. Add --pr to open one.`);
    if (isPush && process.stderr.isTTY && !isJson()) note(`Pushing revision ${branch.revision.number}…`);
    await land(wilco, task, branch, { message, force, pr, autoPush }).catch(async (error) => {
      throw await withHandOver(wilco, task.id, branch, error);
    });
  }
  show(await wilco.call('tasks.get', { id: task.id }), (after) => [
    ...landingLines(after, branch),
    ...adviceLines(after, viewer),
  ]);
}

async function switchAutoPush(id: string, setting: string, { revision }: BranchOptions): Promise<void> {
  const wilco = connect();
  const [task, viewer] = await loadTask(wilco, id);
  const named = revision === undefined ? task.branches : [branchAtRevision(task, revision, 'push')];
  const found = named.filter(({ outcome, pullRequest }) => !outcome && pullRequest && pullRequest.state !== 'closed');
  const isOn = setting === 'on';
  if (!found[0]) {
    const fix =
      isOn && openBranchesOf(task).length > 0
        ? ` Open one with \`wilco land ${shortId(task.id)} --pr --auto-push\`.`
        : '';
    throw conflictError(`The task has no open pull request.${fix}`);
  }
  const own = found.filter(({ owner }) => owner === viewer);
  if (own.length === 0) checkOwner(found[0], viewer, 'push');
  for (const branch of own) await setAutoPush(wilco, task, branch, isOn);
  show(await wilco.call('tasks.get', { id: task.id }), () =>
    isOn
      ? ['Automatic pushing is on.', AUTO_PUSH_RISK]
      : `Automatic pushing is off. Push each new revision with \`wilco land ${shortId(task.id)} --pr\`.`,
  );
}

async function discardTask(id: string, { revision }: BranchOptions): Promise<void> {
  const wilco = connect();
  const [task, viewer] = await loadTask(wilco, id);
  const named = revision === undefined ? openBranchesOf(task) : [branchAtRevision(task, revision, 'discard')];
  if (named.length === 0 && task.state !== 'discarded') throw noBranchError(task, 'discard');
  const own = named.filter(({ owner }) => owner === viewer);
  if (named[0] && own.length === 0) checkOwner(named[0], viewer, 'discard');
  for (const branch of own) await discard(wilco, task, branch);
  show(await wilco.call('tasks.get', { id: task.id }), (after) => {
    const discarded = after.branches.filter((branch) => own.some((it) => it.id === branch.id));
    const lines = discarded.flatMap((it) =>
      [`Discarded ${it.name} in ${it.repository}: ${formatStat(it.revision)}.`, describeLeftovers(it) ?? []].flat(),
    );
    return [...(lines.length > 0 ? lines : ['It is already discarded.']), ...adviceLines(after, viewer)];
  });
}

async function checkTask(id: string, { revision, timeout }: BranchOptions & { timeout?: number }): Promise<void> {
  const wilco = connect();
  const [task, viewer] = await loadTask(wilco, id);
  const branch = revision === undefined ? onlyUnlandedBranch(task, 'check') : branchAtRevision(task, revision, 'check');
  if (!branch) throw noBranchError(task, 'check');
  checkOwner(branch, viewer, 'check');
  await wilco.call('tasks.check', { branch: branch.id });
  const after = await waitForCheck(() => loadCheckProgress(wilco, task.id), createStopSignal(timeout));
  if (!after.task.branches.find((it) => it.id === branch.id)?.revision.check)
    throw conflictError('The task has no check. Give its agent one with `wilco agents edit NAME --check`.');
  show(after.task, (safe) => changeLines(safe, viewer));
  process.exitCode = exitCodeOfCheck(after);
}

export function register(program: Command): void {
  const ONE_REPOSITORY = "only this revision's branch, if the task has several";
  define(
    program,
    'land <id>',
    "commit a task's newest revision to the branch that it began on, or push it to a pull request",
    'land 3fa2b1c4',
    'land 3fa2b1c4 --revision 9c1e07d2 --message "Fix the login form"',
    'land 3fa2b1c4 --pr',
  )
    .option(
      '--revision <revision>',
      'the revision that you reviewed; refuse if there is a newer one',
      parseRevisionOption,
    )
    .option(
      '-m, --message <text>',
      "the commit's message, and a new pull request's title and description (default: the request's first line)",
      optionParser('--message', parseCommitMessage),
    )
    .option('--force', 'land even if the check has not passed')
    .option('--pr', 'push it with your git credentials, and open a pull request unless one is open')
    .option('--auto-push', 'push later revisions to the pull request unread, once their check has passed')
    .option('--no-auto-push', 'push later revisions only when you land them')
    .action(landTask);
  define(
    program,
    'auto-push <id>',
    "set whether a task's new revisions go to its pull request without your review",
    'auto-push 3fa2b1c4 on',
  )
    .addArgument(new Argument('<setting>').choices(['on', 'off']))
    .option('--revision <revision>', ONE_REPOSITORY, parseRevisionOption)
    .action(switchAutoPush);
  define(
    program,
    'discard <id>',
    "delete a task's branch and worktrees, and stop its agents' work on it",
    'discard 3fa2b1c4',
  )
    .option('--revision <revision>', ONE_REPOSITORY, parseRevisionOption)
    .action(discardTask);
  define(
    program,
    'check <id>',
    "run the check on a task's newest revision again, and wait for its result",
    'check 3fa2b1c4',
  )
    .option('--revision <revision>', ONE_REPOSITORY, parseRevisionOption)
    .option('--timeout <time>', 'stop waiting after this long; the check goes on', durationParser('--timeout'))
    .action(checkTask);
}
