// Stores what a host reports of a pull request, and hands its feedback to the agent that wrote the code.
import { isDeepStrictEqual } from 'node:util';
import { revisionId, type TaskBranch } from '../../../ledger/tasks.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import type { Host } from '../../../protocol/directory.ts';
import type { HostInput, HostOutput } from '../../../protocol/host-operations.ts';
import { type Feedback, type PullRequest, pullRequestLimits } from '../../../protocol/pull-requests.ts';
import { taskLimits } from '../../../protocol/tasks.ts';
import { sessionKey } from '../../../store/records.ts';
import { messageView } from '../../core/message-view.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { announceFeedback, announcePullRequest } from './notices.ts';
import { endAutomaticTurn } from './outcomes.ts';
import {
  branchesOf,
  openDeliveriesOf,
  putBranch,
  requireBranch,
  requireDelivery,
  requireRevision,
  requireTask,
  revisionsOf,
} from './records.ts';

/** A host repeats only what it sent last. */
const REMEMBERED_KEYS = 2 * pullRequestLimits.feedbackPerTurn;

export function savePullRequest(tx: Transaction, branch: TaskBranch, pullRequest: PullRequest | null): void {
  if (branch.outcome || isDeepStrictEqual(branch.pullRequest ?? null, pullRequest)) return;
  putBranch(tx, { ...branch, pullRequest: pullRequest ?? undefined });
  if (!pullRequest) return;
  announcePullRequest(tx, branch, pullRequest);
  if (pullRequest.state !== 'merged' && pullRequest.state !== 'closed') return;
  for (const { id, automatic } of openDeliveriesOf(tx, requireTask(tx, branch.task)))
    if (automatic?.branch === branch.id && automatic.type === 'feedback') endAutomaticTurn(tx, id);
}

/** It goes to the last of the owner's own agents to change the branch, since others may have no access to the forge. */
export function queueFeedback(tx: Transaction, branch: TaskBranch, reported: Feedback[]): void {
  const { id, heard = [], outcome } = branch;
  const all = reported.filter(({ key }) => !heard.includes(key));
  if (outcome || all.length === 0) return;
  const newest = requireRevision(tx, branch.revision);
  const own = revisionsOf(tx, requireTask(tx, branch.task)).findLast(
    (it) => it.branch === id && it.owner === branch.owner,
  );
  const earlier = requireDelivery(tx, (own ?? newest).delivery);
  const files = all.find(({ type }) => type === 'conflict')?.text.split('\n', taskLimits.conflictFiles);
  putBranch(tx, {
    ...branch,
    heard: [...heard, ...all.map(({ key }) => key)].slice(-REMEMBERED_KEYS),
    conflict: files && branch.conflict?.with !== 'agent' ? { with: 'base', agent: earlier.to, files } : branch.conflict,
  });
  announceFeedback(tx, branch, all, earlier.to);

  // Any turn begins by merging a person's commits, and they alone put no outside text in a prompt.
  const feedback = all.filter(({ type }) => type !== 'commits');
  const turn = { branch: id, revision: newest.commit, fixesLeft: 1 };
  if (feedback.length === 0) {
    // With no person between two pushes, the agent and a bot that commits could undo each other's work for ever.
    tx.ledger.queueAutomaticTurn(earlier, { type: 'merge', ...turn }, { costsAsk: branch.pullRequest?.autoPush });
    return;
  }
  const task = requireTask(tx, branch.task);
  const sessions = new Set([...(task.feedbackSessions ?? []), sessionKey(earlier.to, earlier.session)]);
  tx.data.tasks.put({ ...task, feedbackSessions: [...sessions] });
  tx.ledger.queueAutomaticTurn(earlier, { type: 'feedback', ...turn, feedback }, { costsAsk: true });
}

export async function listPullRequests({ store }: RelayNode, host: string): Promise<HostOutput<'pullRequests'>> {
  const { owner } = store.directory.admitted(host) as Host;
  const tasks = await store.queryAsRelay().tasks.open({ channels: [], owner });
  const branches = await store.readAsRelay((tx) => tasks.flatMap((task) => branchesOf(tx, task)));
  return branches
    .filter((it) => it.host === host && !it.outcome)
    .flatMap(({ task, id, repository, pullRequest }) =>
      pullRequest ? { task, branch: id, repository, pullRequest } : [],
    );
}

export async function loadDescription(
  node: RelayNode,
  host: string,
  input: HostInput<'description'>,
): Promise<HostOutput<'description'>> {
  const { message, check } = await node.store.readAsRelay((tx) => {
    const branch = requireBranch(tx, input.branch);
    tx.authorize(host, { type: 'hostTask', agents: [], hosts: [branch.host] });
    const { id, channel, request, laterRequests } = requireTask(tx, branch.task);
    const mayRead = mayReadChannel(tx.directory, branch.owner, channel);
    const revision = requireRevision(tx, revisionId(id, input.revision));
    return {
      message: mayRead ? (laterRequests?.[branch.id] ?? request) : null,
      check: revision.branch === branch.id ? revision.check : null,
    };
  });
  const [first, ...rest] = message === null ? [] : await node.store.queryAsRelay().messages.withAllParts(message);
  return { request: first ? messageView(node, first, ...rest).text : '', check };
}
