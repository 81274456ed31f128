// The checker: a pure function from a drill's history to its report.
import type { History } from '../history.ts';
import { type Answers, checkAnswers } from './answers.ts';
import { DEAD_HOST_LIMIT, type Timed, timeFaults } from './faults.ts';
import { checkSilence } from './silence.ts';
import { staysOf } from './stays.ts';

export interface Report extends Answers {
  mentions: number;
  silent: string[];
  /** Dead hosts that a running relay took too long to notice. */
  late: string[];
  faults: Timed[];
}

const LEAST_ANSWERED = 0.99;

export function check(history: History): Report {
  const stays = staysOf(history);
  const faults = timeFaults(history, stays);
  const late = faults
    .filter(({ unnoticedFor }) => (unnoticedFor ?? 0) > DEAD_HOST_LIMIT)
    .map(({ kind, from, unnoticedFor }) => `${kind} at ${from} had no notice for ${unnoticedFor} ms`);
  const silent = checkSilence(history, stays);
  return { ...checkAnswers(history), mentions: history.accepted.length, silent, late, faults };
}

/** Why the drill has failed, if it has. */
export function failuresOf({ lost, doubled, misplaced, silent, late, asks, answered, faults }: Report): string[] {
  const midTurn = faults.filter(({ isMidTurn }) => isMidTurn).length;
  return [
    ...Object.entries({ lost, doubled, misplaced, silent, late }).flatMap(([word, all]) =>
      all.map((it) => `${word}: ${it}`),
    ),
    ...(answered >= LEAST_ANSWERED * Math.max(asks, 1) ? [] : [`only ${answered} of ${asks} asks were answered`]),
    ...(2 * midTurn >= faults.length ? [] : [`only ${midTurn} of ${faults.length} faults struck in mid-turn`]),
  ];
}
