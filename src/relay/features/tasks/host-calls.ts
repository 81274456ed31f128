// What hosts ask and report about tasks.
import type { Delivery } from '../../../ledger/delivery.ts';
import { mayChangeFiles, revisionId, type Task, type TaskBranch } from '../../../ledger/tasks.ts';
import type { Act } from '../../../policy/act.ts';
import { gate } from '../../../policy/gate.ts';
import { isBad } from '../../../protocol/delivery.ts';
import { diffLimits } from '../../../protocol/diffs.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import type { HostInput, HostOutput } from '../../../protocol/host-operations.ts';
import type { BranchStatus, hostTaskOperations, TaskStatus } from '../../../protocol/host-task-operations.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { saveCheck } from './checks.ts';
import { findLastTurn } from './last-turns.ts';
import { recordBaseConflict, recordLanding } from './outcomes.ts';
import { listPullRequests, loadDescription, queueFeedback, savePullRequest } from './pull-requests.ts';
import { branchesOf, openDeliveriesOf, requireBranch, requireDelivery, requireRevision } from './records.ts';
import { addRevision, mayJoin, recordConflict } from './revisions.ts';
import { readBytes } from './stored-files.ts';

export type HostTaskOperationName = keyof typeof hostTaskOperations;

const NO_HASH = '0'.repeat(64);

type HostTaskHandlers = {
  [Name in HostTaskOperationName]: (node: RelayNode, host: string, input: HostInput<Name>) => Promise<HostOutput<Name>>;
};

function requireOwnTurn(tx: Transaction, host: string, id: string): Delivery {
  const turn = requireDelivery(tx, id);
  tx.authorize(host, { type: 'hostTask', agents: [turn.to], hosts: [] });
  return turn;
}

function branchStatus(tx: Transaction, host: string, turn: Delivery | undefined, branch: TaskBranch): BranchStatus {
  const { id, name, repository, baseBranch, start, conflict, outcome } = branch;
  const { commit, base, check, pack, owner, diffs, delivery } = requireRevision(tx, branch.revision);
  const maker = tx.data.deliveries.get(delivery);
  return {
    ...{ id, name, repository, baseBranch, start },
    isOwn: branch.host === host,
    owner: tx.directory.nameOf(branch.owner),
    agents: branch.agents.map((pubkey) => ({ pubkey, name: tx.directory.nameOf(pubkey) })),
    mayJoin: mayJoin(tx, host, turn, branch),
    revision: {
      commit,
      base,
      check: check && { status: check.status },
      packBytes: pack === null ? null : (tx.data.files.get(pack)?.size ?? null),
      foreignDiff: owner === branch.owner ? null : (tx.data.files.get(diffs.task.file)?.sha256 ?? NO_HASH),
      isUnfinished: maker !== undefined && isBad(maker.state),
    },
    conflict: conflict && { with: conflict.with, agent: conflict.agent },
    pullRequest: branch.pullRequest ?? null,
    outcome: outcome && { type: outcome.type, commit: outcome.commit, command: outcome.command },
  };
}

function taskStatus(tx: Transaction, host: string, turn: Delivery | undefined, task: Task): TaskStatus | undefined {
  const { id, agents, revisions } = task;
  const branches = branchesOf(tx, task);
  if (gate(tx.directory, host, { type: 'hostTask', agents, hosts: branches.map((it) => it.host) })) return undefined;
  const isBusy = openDeliveriesOf(tx, task).some((it) =>
    mayChangeFiles(it, it.automatic && tx.data.revisions.get(revisionId(id, it.automatic.revision))?.check),
  );
  return { id, revisions, isBusy, branches: branches.map((branch) => branchStatus(tx, host, turn, branch)) };
}

async function writeForTurn(
  { store }: RelayNode,
  host: string,
  delivery: string,
  apply: (tx: Transaction, turn: Delivery) => void,
): Promise<Record<string, never>> {
  const act = (tx: Transaction): Act => ({ type: 'hostTask', agents: [requireDelivery(tx, delivery).to], hosts: [] });
  await store.write(host, act, (tx) => apply(tx, requireDelivery(tx, delivery)));
  return {};
}

async function writeOwnBranch(
  { store }: RelayNode,
  host: string,
  id: string,
  apply: (tx: Transaction, branch: TaskBranch) => void,
): Promise<Record<string, never>> {
  const act = (tx: Transaction): Act => ({ type: 'hostTask', agents: [], hosts: [requireBranch(tx, id).host] });
  await store.write(host, act, (tx) => apply(tx, requireBranch(tx, id)));
  return {};
}

export const hostTaskHandlers: HostTaskHandlers = {
  tasks: (node, host, { ids, delivery }) =>
    node.store.readAsRelay((tx) => {
      const tasks = ids.flatMap((id) => tx.data.tasks.get(id) ?? []);
      const turn = delivery === undefined ? undefined : requireOwnTurn(tx, host, delivery);
      return tasks.flatMap((task) => taskStatus(tx, host, turn, task) ?? []);
    }),

  async pack(node, host, { task, branch, revision, delivery, offset }) {
    const file = await node.store.readAsRelay((tx) => {
      const turn = delivery === undefined ? undefined : requireOwnTurn(tx, host, delivery);
      const found = requireRevision(tx, revisionId(task, revision));
      if (found.branch !== branch || !mayJoin(tx, host, turn, requireBranch(tx, branch)))
        throw new Refusal('restricted', 'this turn may not read that branch');
      return found.pack;
    });
    if (!file) throw new WilcoError('not_found', 'The relay has the commits only of the newest revision.');
    return {
      base64: (await readBytes(node.store.queryAsRelay(), file, offset, diffLimits.pageBytes)).toString('base64'),
    };
  },

  revision: (node, host, input) =>
    writeForTurn(node, host, input.delivery, (tx, turn) => addRevision(tx, host, turn, input)),

  conflict: (node, host, input) =>
    writeForTurn(node, host, input.delivery, (tx, turn) => recordConflict(tx, host, turn, input)),

  check: (node, host, { delivery, check }) =>
    writeForTurn(node, host, delivery, (tx, turn) => saveCheck(tx, turn, check)),

  baseConflict: (node, host, { branch, files }) =>
    writeOwnBranch(node, host, branch, (tx, it) => recordBaseConflict(tx, it, files)),

  landed: (node, host, { branch, commit, isByCommand }) =>
    writeOwnBranch(node, host, branch, (tx, it) => recordLanding(tx, it, commit, isByCommand)),

  pullRequest: (node, host, { branch, pullRequest, feedback = [] }) =>
    writeOwnBranch(node, host, branch, (tx, it) => {
      savePullRequest(tx, it, pullRequest);
      queueFeedback(tx, requireBranch(tx, branch), feedback);
    }),

  pullRequests: listPullRequests,

  description: loadDescription,

  lastTurn: findLastTurn,
};
