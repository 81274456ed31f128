// An agent's last day, in a size that does not grow with how much it does.
import type { HistoryView } from '../protocol/operations/agents.ts';
import { DAY, MINUTE } from '../protocol/time.ts';
import type { statusOf } from './presence.ts';

export const SLOT = 30 * MINUTE;
const SLOTS = DAY / SLOT;
const MOST_ANSWERS = 100;

export type Phase = 'working' | 'idle' | 'down';
type Slot = HistoryView['slots'][number];

/** By agent. */
export interface History extends Pick<HistoryView, 'slots' | 'answers'> {
  id: string;
  /** What it has been doing since `since`. The slots count the time before that. */
  phase: Phase;
  since: number;
}

/** Down is whatever keeps a mention from being taken. A chat that waits at its prompt is merely idle. */
export function phaseOf({ status, reason }: ReturnType<typeof statusOf>): Phase {
  if (status === 'working' || status === 'stalled') return 'working';
  return ['asleep', 'starting', 'idle'].includes(status) || reason === 'autonomy' ? 'idle' : 'down';
}

export const newHistory = (id: string, phase: Phase, since: number): History => ({
  ...{ id, phase, since },
  ...{ slots: [], answers: [] },
});

/** Every slot of the day that ends with the one that `now` is in. */
function slotsUpTo({ slots, phase, since }: History, now: number): Slot[] {
  const known = new Map(slots.map((slot) => [slot.at, slot]));
  const first = (Math.floor(now / SLOT) - SLOTS + 1) * SLOT;
  return Array.from({ length: SLOTS }, (_, index) => {
    const at = first + index * SLOT;
    const slot = known.get(at) ?? { at, working: 0, idle: 0, down: 0 };
    const spent = Math.min(now, at + SLOT) - Math.max(since, at);
    return spent > 0 ? { ...slot, [phase]: slot[phase] + spent } : slot;
  });
}

/** What is counted already stays so: a change that is dated earlier takes effect at the last one. */
export function enter(history: History, phase: Phase, at: number): History {
  if (phase === history.phase) return history;
  const since = Math.max(at, history.since);
  const slots = slotsUpTo(history, since).filter(({ working, idle, down }) => working + idle + down > 0);
  return { ...history, phase, since, slots };
}

export const withAnswer = (history: History, answer: History['answers'][number]): History => ({
  ...history,
  answers: [...history.answers, answer].slice(-MOST_ANSWERS),
});

export function lastDay(history: History, now: number): Pick<HistoryView, 'slots' | 'answers'> {
  const slots = slotsUpTo(history, now);
  return { slots, answers: history.answers.filter(({ at }) => at >= (slots[0]?.at ?? now)) };
}
