// The checker: a pure function from a drill's history to its report.
import type { History } from '../history.ts';
import { type Answers, checkAnswers } from './answers.ts';
import { type Timed, timeFaults } from './faults.ts';
import { checkNotices } from './notices.ts';
import { checkSilence } from './silence.ts';
import { staysOf } from './stays.ts';

export interface Report extends Answers {
  mentions: number;
  silent: string[];
  /** Dead hosts and frozen runtimes that a running relay took too long to notice. */
  late: string[];
  faults: Timed[];
}

const LEAST_ANSWERED = 0.99;

export function check(history: History): Report {
  const stays = staysOf(history);
  const answers = checkAnswers(history);
  const { told, doubled } = checkNotices(history, stays);
  const faults = timeFaults(history, stays, told);
  const late = faults
    .filter(({ unnoticed }) => unnoticed && unnoticed.ms > unnoticed.limit)
    .map(({ kind, from, unnoticed }) => `${kind} at ${from} had no notice for ${unnoticed?.ms} ms`);
  const [mentions, silent] = [history.accepted.length, checkSilence(history, stays, told)];
  return { ...answers, doubled: [...answers.doubled, ...doubled], mentions, silent, late, faults };
}

/** Why the drill has failed, if it has. */
export function failuresOf(report: Report, leastFaults: number): string[] {
  const { lost, doubled, misplaced, silent, late, asks, answered, faults } = report;
  const midTurn = faults.filter(({ isMidTurn }) => isMidTurn).length;
  return [
    ...Object.entries({ lost, doubled, misplaced, silent, late }).flatMap(([word, all]) =>
      all.map((it) => `${word}: ${it}`),
    ),
    ...(answered >= LEAST_ANSWERED * Math.max(asks, 1) ? [] : [`only ${answered} of ${asks} asks were answered`]),
    ...(faults.length >= leastFaults ? [] : [`only ${faults.length} faults struck`]),
    ...(2 * midTurn >= faults.length ? [] : [`only ${midTurn} of ${faults.length} faults struck in mid-turn`]),
  ];
}
