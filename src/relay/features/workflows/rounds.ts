// Shares the writer between people's workflows. In each round, every person's due work gets the same small share.
import { personBehind } from '../../../policy/workflows.ts';
import type { DueWork, DueWorkflowItem } from '../../../store/due-queries.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { spentBy } from './allowance.ts';
import { workflowAuthor } from './author.ts';
import { advanceRun } from './runner.ts';
import { endRun } from './runs.ts';
import { triggerSchedule } from './triggers.ts';

/** A round commits in the same batch as people's messages, so its size is how long they wait. */
const SHARE = { items: 25, bytes: 256 * 1024 };

interface Share {
  items: DueWorkflowItem[];
  /** What the person had spent before the round. */
  spent: number;
}

/** Runs that have ended, and are only due to be deleted, share the key ''. */
function divideByPerson(tx: Transaction, due: DueWorkflowItem[]): Map<string, Share> {
  const shares = new Map<string, Share>();
  for (const item of due) {
    const workflow = item.workflow === null ? undefined : tx.data.workflows.get(item.workflow);
    const person = workflow ? personBehind(tx.directory, workflowAuthor(tx, workflow)) : '';
    const share = shares.get(person) ?? { items: [], spent: spentBy(tx, person) };
    if (share.items.length < SHARE.items) share.items.push(item);
    shares.set(person, share);
  }
  return shares;
}

/** Returns whether the item has moved on. */
function takeStep(tx: Transaction, { type, id }: DueWorkflowItem): boolean {
  const rows = type === 'schedule' ? tx.data.workflows : tx.data.runs;
  const before = rows.get(id);
  if (type === 'schedule') triggerSchedule(tx, id);
  else advanceRun(tx, id);
  return rows.get(id) !== before;
}

function failRun(tx: Transaction, id: string): void {
  const run = tx.data.runs.get(id);
  if (run) endRun(tx, run, 'failed', "the relay cannot run its next step; the relay's log has the error");
}

/**
 * Starts scheduled runs and takes one step of due runs. Each is a separate write, so that one cannot harm another, but
 * they commit in one batch. What does not fit in its person's share stays due. Resolves to true if any has moved on.
 */
export async function runDueWorkflows(node: RelayNode, { schedules, runs }: DueWork): Promise<boolean> {
  if (schedules.length + runs.length === 0) return false;
  const { store } = node;
  const due = await store.queryAsRelay().scheduled.dueByWorkflow(store.now(), SHARE.items);
  // The writer has the workflows cached, and a read would load them all again in each round.
  const shares = await store.writeAsRelay((tx) => divideByPerson(tx, due));
  const writes = [...shares].flatMap(([person, { items, spent }]) =>
    items.map((item, index) =>
      node.items.writeEach([item.id], {
        ...(item.type === 'run' ? { type: 'run', giveUp: failRun } : { type: 'workflow' }),
        apply: (tx) => (index === 0 || spentBy(tx, person) - spent < SHARE.bytes) && takeStep(tx, item),
      }),
    ),
  );
  return (await Promise.all(writes)).flat().includes(true);
}
