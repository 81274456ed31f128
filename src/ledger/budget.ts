import { HOUR, isWithin } from '../protocol/time.ts';

/** Counts the asks between agents in one chain, or the asks that one agent has made with no cause. */
export interface Budget {
  /** A chain's id, or an agent's key. */
  id: string;
  spent: number;
  since: number;
}

export const newBudget = (id: string, now: number): Budget => ({ id, spent: 0, since: now });

/** The budget after one more ask, or null if it is used up. Only a budget for asks with no cause renews, every hour. */
export function chargeBudget(
  budget: Budget,
  limit: number,
  { now, uncaused }: { now: number; uncaused: boolean },
): Budget | null {
  const current = uncaused && !isWithin(HOUR, budget.since, now) ? newBudget(budget.id, now) : budget;
  return current.spent < limit ? { ...current, spent: current.spent + 1 } : null;
}
