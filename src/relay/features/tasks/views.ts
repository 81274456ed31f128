// Tasks and revisions as one viewer may see them.
import { isUnlanded, type Revision, type Task, type TaskBranch, taskStateOf } from '../../../ledger/tasks.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { mayReadPatch, type TaskViewer } from '../../../policy/tasks.ts';
import type { DiffStat } from '../../../protocol/diffs.ts';
import { namesOf } from '../../../protocol/display-names.ts';
import type { RevisionView, TaskBranchView, TaskView } from '../../../protocol/tasks.ts';
import type { Call } from '../../core/operation.ts';
import { loadQuotes } from '../../core/quotes.ts';
import type { Transaction } from '../../core/transaction.ts';
import { pullRequestView } from './pull-request-view.ts';
import { branchesOf, openDeliveriesOf, requireBranch, requireRevision } from './records.ts';

const MAX_TITLE_LENGTH = 120;
const NO_CHANGES: DiffStat = { files: 0, added: 0, removed: 0 };

export const viewerOf = ({ caller, turns }: Call): TaskViewer => ({ pubkey: caller, turns });

export const statOf = ({ files, added, removed }: DiffStat): DiffStat => ({ files, added, removed });

export function revisionView(tx: Transaction, viewer: TaskViewer, task: Task, revision: Revision): RevisionView {
  const { commit, number, branch, agent, message, at, diffs, check } = revision;
  const work = branch ? requireBranch(tx, branch) : { owner: tx.directory.agent(agent)?.owner, agents: [agent] };
  const mayRead = mayReadPatch(tx.directory, viewer, task, work);
  return {
    ...{ commit, number, branch, message, at },
    ...statOf(diffs.task),
    ...namesOf(tx.directory, { agent }),
    turn: statOf(diffs.turn),
    check: check && { status: check.status, output: mayRead ? check.output : '' },
    mayReadPatch: mayRead,
  };
}

function branchView(tx: Transaction, viewer: TaskViewer, task: Task, branch: TaskBranch): TaskBranchView {
  const { id, name, repository, baseBranch, host, conflict, outcome } = branch;
  return {
    ...{ id, name, repository, baseBranch, host },
    title: '',
    ...namesOf(tx.directory, { owner: branch.owner }),
    revision: revisionView(tx, viewer, task, requireRevision(tx, branch.revision)),
    conflict: conflict && { ...conflict, ...namesOf(tx.directory, { agent: conflict.agent }) },
    pullRequest: pullRequestView(tx, viewer, task, branch),
    outcome: outcome && {
      type: outcome.type,
      ...(outcome.by ? namesOf(tx.directory, { by: outcome.by }) : { by: null }),
      at: outcome.at,
      commit: outcome.commit,
    },
  };
}

/** The revision that stands for a task: one that waits to land, or else the newest. */
export function currentRevision(tx: Transaction, task: Task): Revision | undefined {
  const id = branchesOf(tx, task).findLast(isUnlanded)?.revision ?? task.newestRevision;
  return id === null ? undefined : requireRevision(tx, id);
}

/** Its titles are still to be loaded. */
export function taskView(tx: Transaction, viewer: TaskViewer, task: Task): TaskView {
  const { directory } = tx;
  const { id, channel, createdAt, updatedAt, costUsd, turnsWithoutCost = 0, hasFailed } = task;
  const branches = branchesOf(tx, task);
  const ownerOf = (agent: string): string => directory.agent(agent)?.owner ?? task.by;
  const { state, waitsFor } = taskStateOf({ hasFailed, branches, open: openDeliveriesOf(tx, task), ownerOf });
  const current = currentRevision(tx, task);
  const revision = current && revisionView(tx, viewer, task, current);
  const branch = branches.find((it) => it.id === current?.branch);
  return {
    id,
    title: '',
    ...namesOf(directory, { by: task.token ?? task.by, agents: task.agents, waitsFor }),
    state,
    branch: branch?.name ?? null,
    revision: revision?.commit ?? null,
    ...statOf(revision ?? NO_CHANGES),
    check: revision?.check ?? null,
    costUsd,
    turnsWithoutCost,
    pullRequest: branch ? pullRequestView(tx, viewer, task, branch) : null,
    commit: branch?.outcome?.commit ?? null,
    ...{ channel, createdAt, updatedAt },
    branches: branches.map((it) => branchView(tx, viewer, task, it)),
  };
}

/** A request's first line, without the mentions that it begins with. */
function titleOf(text: string): string {
  const isMention = (word: string): boolean => /^(@|nostr:)/.test(word);
  const lines = text.split(/\r?\n/).map((line) => {
    const words = line.trim().split(/\s+/);
    const first = words.findIndex((word) => !isMention(word));
    return first < 0 ? '' : words.slice(first).join(' ');
  });
  const title = [...(lines.find(Boolean) ?? '')];
  return title.length > MAX_TITLE_LENGTH ? `${title.slice(0, MAX_TITLE_LENGTH - 1).join('')}…` : title.join('');
}

/** Loads the requests of these tasks together. Returns a function that adds the titles to a task's view. */
export async function loadTitles(call: Call, tasks: Task[]): Promise<<View extends TaskView>(view: View) => View> {
  const readable = tasks.filter(({ channel }) => mayReadChannel(call.node.store.directory, call.caller, channel));
  const requests = readable
    .flatMap(({ id, request, laterRequests }) => Object.entries({ [id]: request, ...laterRequests }))
    .map(([id, message]) => ({ id, message }));
  const quote = await loadQuotes(call, requests);
  const titles = new Map(requests.map((request) => [request.id, titleOf(quote(request).text)]));
  return (view) => {
    const title = titles.get(view.id) ?? '';
    return { ...view, title, branches: view.branches.map((it) => ({ ...it, title: titles.get(it.id) ?? title })) };
  };
}
