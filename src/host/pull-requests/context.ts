// One branch's pull request, for as long as its task's lock is held.
import { isDeepStrictEqual } from 'node:util';
import type { BranchStatus } from '../../protocol/host-task-operations.ts';
import type { Feedback, PullRequest } from '../../protocol/pull-requests.ts';
import type { LocalBranch, PullRequestRecord } from '../tasks/branch-file.ts';
import type { TaskContext } from '../tasks/context.ts';
import type { Forge, Forges } from './forge.ts';
import { Remote } from './remote.ts';

export interface Remotes {
  baseRemote: Remote;
  pushRemote: Remote;
  /** Undefined unless they are on GitHub. */
  forge: Forge | undefined;
}

export interface PullRequestContext extends TaskContext, Remotes {
  branch: LocalBranch;
  record: PullRequestRecord;
  /** What the relay knows of the branch. */
  status: BranchStatus;
}

export async function openRemotes({ owner }: TaskContext, record: PullRequestRecord, forges: Forges): Promise<Remotes> {
  const [baseRemote, pushRemote] = await Promise.all([
    Remote.open(owner, record.baseRemote, 'fetch'),
    Remote.open(owner, record.pushRemote, 'push'),
  ]);
  const addresses = { base: baseRemote.addresses, push: pushRemote.addresses };
  return { baseRemote, pushRemote, forge: forges.find(addresses, owner.runWithCredentials.bind(owner)) };
}

export function save({ file, branch, record }: PullRequestContext, changes: Partial<PullRequestRecord>): void {
  if (branch.pullRequest && isDeepStrictEqual(record, { ...record, ...changes })) return;
  file.update(branch, { pullRequest: Object.assign(record, changes) });
}

/** Changes what the task shows. `report` sends it. */
export const show = (context: PullRequestContext, changes: Partial<PullRequest>): void =>
  save(context, { shown: { ...context.record.shown, ...changes } });

/** The relay ignores feedback that it has just had, so a crash between these two steps repeats nothing. */
export async function report(context: PullRequestContext, feedback: Feedback[] = []): Promise<void> {
  const { task, relay, branch, record, status } = context;
  const pullRequest = branch.pullRequest?.shown ?? null;
  if (feedback.length === 0 && isDeepStrictEqual(pullRequest, status.pullRequest)) return;
  await relay.call('pullRequest', { task, branch: branch.id, pullRequest, feedback });
  status.pullRequest = pullRequest;
  if (feedback.length > 0) save(context, { heard: [...record.heard, ...feedback.map(({ key }) => key)] });
}
