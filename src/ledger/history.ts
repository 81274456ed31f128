// An agent's activity over the last day, in a record whose size does not grow with that activity.
import type { HistoryView } from '../protocol/operations/agents.ts';
import { DAY, MINUTE } from '../protocol/time.ts';
import type { statusOf } from './presence.ts';

export const SLOT_MS = 30 * MINUTE;
const SLOTS = DAY / SLOT_MS;
const MAX_ANSWERS = 100;

export type Phase = 'working' | 'idle' | 'down';
type Slot = HistoryView['slots'][number];

/** `id` is the agent's key. */
export interface History extends Pick<HistoryView, 'slots' | 'answers'> {
  id: string;
  /** What the agent has been doing since `since`. The slots count the time before that. */
  phase: Phase;
  since: number;
}

/** An agent is down whenever it cannot take a mention. A chat that waits at its prompt counts as idle. */
export function phaseOf({ status, reason }: ReturnType<typeof statusOf>): Phase {
  if (status === 'working' || status === 'stalled') return 'working';
  return ['asleep', 'starting', 'idle'].includes(status) || reason === 'autonomy' ? 'idle' : 'down';
}

export const newHistory = (id: string, phase: Phase, since: number): History => ({
  id,
  phase,
  since,
  slots: [],
  answers: [],
});

/** All slots of the last 24 hours, ending with the slot that contains `now`. */
function slotsUpTo({ slots, phase, since }: History, now: number): Slot[] {
  const known = new Map(slots.map((slot) => [slot.at, slot]));
  const first = (Math.floor(now / SLOT_MS) - SLOTS + 1) * SLOT_MS;
  return Array.from({ length: SLOTS }, (_, index) => {
    const at = first + index * SLOT_MS;
    const slot = known.get(at) ?? { at, working: 0, idle: 0, down: 0 };
    const elapsed = Math.min(now, at + SLOT_MS) - Math.max(since, at);
    return elapsed > 0 ? { ...slot, [phase]: slot[phase] + elapsed } : slot;
  });
}

/** Time that is already counted never changes: a change dated before the previous change takes effect at that one. */
export function enterPhase(history: History, phase: Phase, at: number): History {
  if (phase === history.phase) return history;
  const since = Math.max(at, history.since);
  const slots = slotsUpTo(history, since).filter(({ working, idle, down }) => working + idle + down > 0);
  return { ...history, phase, since, slots };
}

export const withAnswer = (history: History, answer: History['answers'][number]): History => ({
  ...history,
  answers: [...history.answers, answer].slice(-MAX_ANSWERS),
});

export function lastDay(history: History, now: number): Pick<HistoryView, 'slots' | 'answers'> {
  const slots = slotsUpTo(history, now);
  return { slots, answers: history.answers.filter(({ at }) => at >= (slots[0]?.at ?? now)) };
}
