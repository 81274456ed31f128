// Charges a workflow's work to its author and, if that is an agent, to its owner too.
import { type Budget, newBudget } from '../../../ledger/budget.ts';
import { personBehind } from '../../../policy/workflows.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { byteLength } from '../../../protocol/event.ts';
import { HOUR } from '../../../protocol/time.ts';
import { hourlyAllowance } from '../../../protocol/workflow/costs.ts';
import type { Run } from '../../../store/workflow-records.ts';
import type { Transaction } from '../../core/transaction.ts';

/** An allowance that is used up. */
export interface Overdraft {
  budget: Budget;
  renewsAt: number;
  error: string;
}

const payersFor = ({ directory }: Transaction, author: string): string[] => [
  ...new Set([personBehind(directory, author), author]),
];

/** An hour begins at its first charge. One that begins in the future is over, since the clock has been set back. */
function currentBudget({ data, now }: Transaction, payer: string): Budget {
  const id = `workflows:${payer}`;
  const stored = data.budgets.get(id);
  return stored && stored.since <= now && now < stored.since + HOUR ? stored : newBudget(id, now);
}

export const spentBy = (tx: Transaction, payer: string): number => currentBudget(tx, payer).spent;

export function charge(tx: Transaction, author: string, bytes: number): void {
  if (bytes === 0) return;
  for (const budget of payersFor(tx, author).map((payer) => currentBudget(tx, payer)))
    tx.data.budgets.put({ ...budget, spent: budget.spent + bytes });
}

/** A run is stored whole at each step, with its workflow's file. */
export const sizeOfRun = (run: Run): number => byteLength(JSON.stringify(run));

export function findOverdraft(tx: Transaction, author: string): Overdraft | undefined {
  for (const payer of payersFor(tx, author)) {
    const [budget, allowance] = [currentBudget(tx, payer), hourlyAllowance(tx.ledger.store.isAgent(payer))];
    if (budget.spent < allowance) continue;
    const renewsAt = budget.since + HOUR;
    const time = `${new Date(renewsAt).toISOString().slice(11, 16)} UTC`;
    const cause = `have used their ${allowance / 2 ** 20} MiB for this hour, so none of them runs until ${time}`;
    return { budget, renewsAt, error: `the workflows of ${tx.directory.nameOf(payer)} ${cause}` };
  }
  return undefined;
}

export const overdraftRefusal = ({ now }: Transaction, { error, renewsAt }: Overdraft): Refusal =>
  new Refusal('rate-limited', error, undefined, { retryInMs: renewsAt - now });

/** Whether this is the first report of an overdraft. It stops many workflows, and its author is told only once. */
export function claimReport({ data }: Transaction, { budget: { id, since } }: Overdraft): boolean {
  if (data.throttles.get(id)?.uses.includes(since)) return false;
  data.throttles.put({ id, uses: [since] });
  return true;
}
