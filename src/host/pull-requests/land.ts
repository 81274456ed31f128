// What `land --pr` does on the host.
import { WilcoError } from '../../protocol/errors.ts';
import { takesPushes } from '../../protocol/pull-request-lines.ts';
import { NO_PULL_REQUEST_YET } from '../../protocol/pull-requests.ts';
import type { LandRequest } from '../../protocol/tasks.ts';
import type { LocalBranch, PullRequestRecord } from '../tasks/branch-file.ts';
import type { TaskContext } from '../tasks/context.ts';
import { checkRevision, conflict, isConflict, type Landable } from '../tasks/landable.ts';
import { withTrailers } from '../tasks/owner-commit.ts';
import { isRetryable } from '../tasks/task-relay.ts';
import { openRemotes, type PullRequestContext, save } from './context.ts';
import { describe, titleOf } from './description.ts';
import { isFinal, problemOf, reportOutcome } from './failures.ts';
import type { Forges } from './forge.ts';
import { pushWanted, type Wanted } from './push.ts';
import { chooseRemotes } from './remote.ts';

/** Until something is pushed, the owner may correct their remotes between two tries. */
async function findRecord(
  { owner }: TaskContext,
  { name, baseBranch, pullRequest }: LocalBranch,
): Promise<PullRequestRecord> {
  if (pullRequest?.synced) return pullRequest;
  if (baseBranch === null)
    throw conflict(`The task began on no branch. Push ${name} with git, and open its pull request.`);
  const progress = { wanted: null, pushing: null, synced: null, refused: null, heard: [], mergeCommit: null };
  return {
    shown: NO_PULL_REQUEST_YET,
    branch: name,
    title: '',
    ...progress,
    ...pullRequest,
    ...(await chooseRemotes(owner, baseBranch)),
  };
}

/** What is meant for an open pull request opens no other, even if that is closed before the push gets through. */
async function toWanted({ task, relay, record, status }: PullRequestContext, request: LandRequest): Promise<Wanted> {
  const { branch, revision, message } = request;
  const commit = { revision, base: status.revision.base, message: withTrailers(request, status) };
  if (record.shown.state === 'open') return { ...commit, body: null };
  const asked = await relay.call('description', { task, branch, revision });
  return { ...commit, body: describe({ ...asked, task, message, agents: status.agents.map(({ name }) => name) }) };
}

/** A refusal is a `conflict`, and leaves nothing on the task. Any other failure stays there, with its fix. */
export async function landInPullRequest(
  taskContext: TaskContext,
  branch: LocalBranch,
  status: Landable,
  request: LandRequest,
  forges: Forges,
): Promise<void> {
  await checkRevision(taskContext, branch, status, request);
  const record = await findRecord(taskContext, branch);
  const context = { ...taskContext, ...(await openRemotes(taskContext, record, forges)), branch, record, status };
  const wanted = await toWanted(context, request);
  const { autoPush: hadAutoPush } = record.shown;
  const setAutoPush = (autoPush: boolean): Partial<PullRequestRecord> => ({ shown: { ...record.shown, autoPush } });
  const title = takesPushes(record.shown) ? record.title : titleOf(request.message);
  save(context, { wanted, title, refused: null, ...setAutoPush(request.autoPush ?? hadAutoPush) });
  try {
    await pushWanted(context, wanted);
  } catch (error) {
    if (isRetryable(error)) throw error;
    if (isConflict(error)) {
      save(context, { wanted: null, ...setAutoPush(hadAutoPush) });
      await reportOutcome(context, null);
      throw error;
    }
    const problem = problemOf(context, error);
    await reportOutcome(context, problem);
    const next = isFinal(problem) ? '' : ' You need not land again.';
    throw new WilcoError('error', `${problem.cause} ${problem.fix}${next}`, { cause: error });
  }
  await reportOutcome(context, null);
}
