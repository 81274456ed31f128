import { HOUR } from '../protocol/time.ts';

/** How many asks agents have made of each other in one chain, or one agent has made with no cause. */
export interface Budget {
  /** A chain's id, or an agent's key. */
  id: string;
  spent: number;
  since: number;
}

export const freshBudget = (id: string, now: number): Budget => ({ id, spent: 0, since: now });

/** The budget after one more ask, or null if it is used up. Only asks with no cause renew theirs, hour by hour. */
export function spend(
  budget: Budget,
  limit: number,
  { now, uncaused }: { now: number; uncaused: boolean },
): Budget | null {
  const current = uncaused && now - budget.since >= HOUR ? freshBudget(budget.id, now) : budget;
  return current.spent < limit ? { ...current, spent: current.spent + 1 } : null;
}
