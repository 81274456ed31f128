// The operation that finds the tasks of a page of messages, so that their revisions can be shown under them.
import { isUnlanded, type Revision, type Task, type TaskBranch } from '../../../ledger/tasks.ts';
import { mayRead } from '../../../policy/read.ts';
import type { Check, TaskView } from '../../../protocol/tasks.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { findAskInThread, taskIdOf } from './find.ts';
import { loadLargestFiles } from './largest-files.ts';
import { loadTaskViews } from './lists.ts';
import { branchesOf, revisionsOf } from './records.ts';
import { revisionView, viewerOf } from './views.ts';

const READ = { type: 'readAcrossChannels' } as const;

const isInThread = ({ data }: Transaction, { id }: Task, message: string): boolean =>
  data.events.get(message)?.thread === id;

function messageInTask(tx: Transaction, task: Task, { message, delivery }: Revision): string {
  if (isInThread(tx, task, message)) return message;
  const ask = findAskInThread(tx, task, delivery);
  return ask?.answer && isInThread(tx, task, ask.answer) ? ask.answer : (ask?.message ?? task.request);
}

/** It waits to land, or is the newest of an agent without a worktree. */
const isCurrent = (task: Task, branches: TaskBranch[], { id, branch }: Revision): boolean =>
  branch === null ? id === task.newestRevision : branches.some((it) => it.revision === id && isUnlanded(it));

/** A page asks again after every change, and a check's output is long. */
const withoutOutput = <View extends { check: Check | null }>(view: View): View => ({
  ...view,
  check: view.check && { ...view.check, output: '' },
});

export const taskWithoutOutput = (task: TaskView): TaskView => ({
  ...withoutOutput(task),
  branches: task.branches.map((branch) => ({ ...branch, revision: withoutOutput(branch.revision) })),
});

function groupByTask(tx: Transaction, caller: string, messages: string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const message of new Set(messages)) {
    const entry = tx.data.events.get(message);
    if (!entry || !mayRead(tx.directory, caller, entry)) continue;
    const task = taskIdOf(tx, { message, delivery: null });
    const group = groups.get(task) ?? [];
    group.push(message);
    groups.set(task, group);
  }
  return groups;
}

export const taskMessageHandlers: OperationHandlers<'tasks.forMessages'> = {
  async 'tasks.forMessages'(call, input) {
    const { node, caller } = call;
    const found = await node.store.read(caller, READ, (tx) => {
      const groups = [...groupByTask(tx, caller, input.messages)].flatMap(([id, messages]) => {
        const task = tx.data.tasks.get(id);
        // The branches are looked up here, so that all tasks' records load together.
        return task ? { task, messages, revisions: revisionsOf(tx, task), branches: branchesOf(tx, task) } : [];
      });
      return groups.map(({ task, messages, revisions, branches }) => ({
        task,
        messages,
        revisions: revisions.map((revision) => ({
          ...withoutOutput(revisionView(tx, viewerOf(call), task, revision)),
          messageInTask: messageInTask(tx, task, revision),
          listedDiff: isCurrent(task, branches, revision) && revision.diffs.task,
        })),
      }));
    });
    const tasks = found.map(({ task }) => task);
    const views = new Map((await loadTaskViews(call, tasks)).map((view) => [view.id, taskWithoutOutput(view)]));
    const visible = found.flatMap((it) => {
      const task = views.get(it.task.id);
      return task ? { ...it, task } : [];
    });
    const queries = node.store.query(caller, READ);
    return Promise.all(
      visible.map(async ({ revisions, ...rest }) => ({
        ...rest,
        revisions: await Promise.all(
          revisions.map(async ({ listedDiff, ...revision }) => ({
            ...revision,
            largestFiles: listedDiff ? await loadLargestFiles(queries, listedDiff) : [],
          })),
        ),
      })),
    );
  },
};
