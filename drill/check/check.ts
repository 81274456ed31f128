// The checker: a pure function from a drill's history to its report.
import type { History } from '../history.ts';
import { type AnswerReport, checkAnswers } from './answers.ts';
import { type TimedFault, timeFaults } from './faults.ts';
import { checkNotices } from './notices.ts';
import { toStatePeriods } from './periods.ts';
import { checkSilence } from './silence.ts';
import { checkWholeWaits } from './whole-wait.ts';

export interface DrillReport extends AnswerReport {
  mentions: number;
  silent: string[];
  /** Dead hosts and frozen runtimes that a running relay took too long to notice. */
  late: string[];
  leftRunning: string[];
  faults: TimedFault[];
}

const MIN_ANSWERED_SHARE = 0.99;

export function checkHistory(history: History): DrillReport {
  const periods = toStatePeriods(history);
  const answers = checkAnswers(history);
  const { notified, doubled } = checkNotices(history, periods);
  const faults = timeFaults(history, periods, notified);
  const late = faults
    .filter(({ unnoticed }) => unnoticed && unnoticed.ms > unnoticed.limit)
    .map(({ kind, from, unnoticed }) => `${kind} at ${from} had no notice for ${unnoticed?.ms} ms`);
  const mentions = history.accepted.length;
  const silent = [checkSilence, checkWholeWaits].flatMap((check) => check(history, periods, notified));
  const { leftRunning } = history;
  return { ...answers, doubled: [...answers.doubled, ...doubled], mentions, silent, late, leftRunning, faults };
}

/** Lists the reasons that the drill failed. Empty if it passed. */
export function listFailures(report: DrillReport, minFaults: number): string[] {
  const { lost, doubled, misplaced, silent, late, leftRunning, asks, answered, faults } = report;
  const midTurn = faults.filter(({ isMidTurn }) => isMidTurn).length;
  return [
    ...Object.entries({ lost, doubled, misplaced, silent, late, 'left running': leftRunning }).flatMap(
      ([category, all]) => all.map((it) => `${category}: ${it}`),
    ),
    ...(answered >= MIN_ANSWERED_SHARE * Math.max(asks, 1) ? [] : [`only ${answered} of ${asks} asks were answered`]),
    ...(faults.length >= minFaults ? [] : [`only ${faults.length} faults were injected`]),
    ...(2 * midTurn >= faults.length ? [] : [`only ${midTurn} of ${faults.length} faults were injected mid-turn`]),
  ];
}
