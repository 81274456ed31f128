import type { Command } from 'commander';
import type { Wilco } from '../../client/wilco.ts';
import { shortCommit } from '../../protocol/commits.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { TASK_TRAILER } from '../../protocol/tasks.ts';
import { type CommitOrigin, findCommitOrigin } from '../find-commit.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { paint, show, warn } from '../output.ts';
import { connect, ignoreNotFound } from '../session.ts';
import { handleOf, loadTaskHistory } from '../task-lookup.ts';
import { requestLines } from '../text/approvals.ts';
import { excerpt, localClock } from '../text/layout.ts';
import { type TaskHistory, taskCard } from '../text/tasks.ts';
import { deliveryHistoryLines, withExplanation } from '../text/why.ts';
import { usesToken } from '../token-session.ts';

const NO_RECIPIENTS = 'This message does not ask anyone. To ask someone, write @handle outside code and quotes.';

interface Subject {
  result: Output<'why'>;
  task: TaskHistory | undefined;
  commit?: CommitOrigin;
}

async function loadCommit(wilco: Wilco, origin: CommitOrigin): Promise<Subject> {
  const { task: id, commit, isClaim } = origin;
  const claim = `Commit ${shortCommit(commit)} names task ${shortId(id)} in its ${TASK_TRAILER} trailer`;
  const task = await loadTaskHistory(wilco, id).catch(ignoreNotFound);
  if (!task) throw new WilcoError('not_found', `${claim}, but you can see no such task in this workspace.`);
  if (isClaim)
    warn(`${claim}, but is not what that landed as. It may be a rebased or cherry-picked copy, and may differ.`);
  // The first message may be deleted, or in a channel that the branch's owner cannot read.
  const result = await wilco.call('why', { id }).catch(ignoreNotFound);
  return { result: result ?? { id, now: wilco.now(), deliveries: [] }, task, commit: origin };
}

/** A task may have gone on since, but a commit's title, changes and check are those of the revision that landed. */
function asLanded(task: TaskHistory, origin: CommitOrigin): TaskHistory {
  const branch = task.branches.find(
    ({ outcome, revision }) => outcome?.commit?.startsWith(origin.commit) || revision.commit === origin.revision,
  );
  if (branch?.outcome?.type !== 'landed') return task;
  const { files, added, removed, check } = branch.revision;
  const branches = task.branches.filter(({ outcome }) => outcome);
  return { ...task, title: branch.title, state: 'landed', waitsFor: [], branches, files, added, removed, check };
}

/** An id of Wilco's comes before a commit that begins the same. */
async function loadSubject(wilco: Wilco, typed: string): Promise<Subject> {
  if (usesToken()) return { result: await wilco.call('why', { id: typed }), task: undefined };
  const isHex = /^[0-9a-f]{1,64}$/i.test(typed);
  let failure = userError(
    `"${typed}" is not an id, nor a commit in this directory. Run \`wilco sent\` or \`wilco tasks\` to see ids.`,
  );
  try {
    if (isHex) {
      const result = await wilco.call('why', { id: typed });
      const task = await loadTaskHistory(wilco, result.deliveries[0]?.task ?? result.id).catch(ignoreNotFound);
      return { result, task };
    }
  } catch (error) {
    if (!(error instanceof WilcoError && error.code === 'not_found')) throw error;
    failure = new WilcoError('not_found', `${error.message} No task has landed as such a commit either.`);
  }
  const origin = await findCommitOrigin(wilco, typed);
  if (!origin) throw failure;
  return loadCommit(wilco, origin);
}

async function why(typed: string): Promise<void> {
  const wilco = connect();
  const { result, task, commit } = await loadSubject(wilco, typed);
  const clock = localClock(result.now);
  const message = await wilco
    .call('messages.get', { id: result.deliveries[0]?.message ?? result.id })
    .catch(ignoreNotFound);
  // The owner cannot read a member's DM with their agent, but a request for approval quotes what was asked there.
  const approvals =
    message || usesToken() || !result.deliveries.some(({ reason }) => reason === 'approval')
      ? []
      : await wilco.call('approvals.list', {});
  const approval = approvals.find(({ delivery }) => delivery === result.id);
  const deliveries = result.deliveries.map((delivery) => withExplanation(delivery, clock));
  // Of a task with neither, the deliveries tell everything.
  const viewer = task && task.revisions.length + task.decisions.length > 0 ? await handleOf(wilco) : undefined;

  show({ ...result, message: message ?? null, deliveries, task: task ?? null }, (safe) => {
    const { message } = safe;
    const heading = message ? [paint('dim', `${shortId(message.id)}  ${message.from}: ${excerpt(message.text)}`)] : [];
    if (approval) heading.push(requestLines(approval).join('\n'));
    const card =
      safe.task && task && viewer
        ? [taskCard(commit ? asLanded(safe.task, commit) : safe.task, task, viewer, clock).join('\n')]
        : [];
    if (commit) return [...card, `Run \`wilco read ${shortId(result.id)}\` for the conversation.`].join('\n\n');
    const histories = safe.deliveries.map((delivery) => deliveryHistoryLines(delivery, clock).join('\n'));
    return [...heading, ...(histories.length > 0 ? histories : [NO_RECIPIENTS]), ...card].join('\n\n');
  });
}

export function register(program: Command): void {
  define(
    program,
    'why <id>',
    'explain what happened to a message for each recipient, and what to do next; or which task a commit came from',
    'why 3fa2b1c4',
    'why HEAD',
  ).action(why);
}
