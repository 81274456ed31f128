// Limits the runs in progress. A person's are counted as they begin and end, because loading them all would be costly.
import { personBehind } from '../../../policy/workflows.ts';
import { limits } from '../../../protocol/limits.ts';
import { isActiveRun, type Run, type Workflow } from '../../../store/workflow-records.ts';
import type { Transaction } from '../../core/transaction.ts';
import { workflowAuthor } from './author.ts';

const personOf = (tx: Transaction, version: Run | Workflow): string =>
  personBehind(tx.directory, workflowAuthor(tx, version));

const counterId = (person: string): string => `${person}:active-runs`;

const countOf = ({ data }: Transaction, person: string): number => data.throttles.get(counterId(person))?.count ?? 0;

/** Why the workflow cannot start another run now, if it cannot. */
export function findRunLimit(tx: Transaction, workflow: Workflow): string | undefined {
  const person = personOf(tx, workflow);
  if (countOf(tx, person) >= limits.activeRunsPerPerson)
    return `the workflows of ${tx.directory.nameOf(person)} already have ${limits.activeRunsPerPerson} runs in progress`;
  const isFull = tx.data.runs.where('under_way_in', workflow.id).length >= limits.activeRuns;
  return isFull ? `${limits.activeRuns} runs are already in progress` : undefined;
}

function recount(tx: Transaction, run: Run, isActive: boolean): void {
  const before = tx.data.runs.get(run.id);
  if ((before !== undefined && isActiveRun(before)) === isActive) return;
  const person = personOf(tx, run);
  // A run that an earlier version started was never counted.
  const count = Math.max(0, countOf(tx, person) + (isActive ? 1 : -1));
  tx.data.throttles.put({ id: counterId(person), uses: [], count });
}

export function putRun(tx: Transaction, run: Run): void {
  recount(tx, run, isActiveRun(run));
  tx.data.runs.put(run);
}

export function removeRun(tx: Transaction, run: Run): void {
  recount(tx, run, false);
  tx.data.runs.remove(run.id);
}
