// The checker: a pure function from a drill's history to its report.
import type { DrillSize } from '../config.ts';
import type { History } from '../history.ts';
import { type AnswerReport, checkAnswers } from './answers.ts';
import { type TimedFault, timeFaults } from './faults.ts';
import { checkNotices } from './notices.ts';
import { toStatePeriods } from './periods.ts';
import { checkSilence } from './silence.ts';
import { checkTasks, type TaskReport } from './tasks.ts';
import { checkWholeWaits } from './whole-wait.ts';
import { countWork, type WorkReport } from './work.ts';

export interface DrillReport extends AnswerReport, TaskReport {
  mentions: number;
  silent: string[];
  /** Dead hosts and frozen runtimes that a running relay took too long to notice. */
  late: string[];
  leftRunning: string[];
  faults: TimedFault[];
  work: WorkReport;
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
  return {
    ...answers,
    ...checkTasks(history),
    doubled: [...answers.doubled, ...doubled],
    mentions,
    silent,
    late,
    leftRunning,
    faults,
    work: countWork(history),
  };
}

type Minimums = Pick<DrillSize, 'minFaults' | 'minLandings' | 'rotations'>;

/** A drill proves nothing about work that did not happen. */
function listMissingWork(work: WorkReport, { minLandings, rotations }: Minimums): string[] {
  const minimums = { tasks: 1, 'passed checks': 1, 'failed checks': 1, landings: minLandings, discards: 1, rotations };
  return Object.entries(minimums).flatMap(([name, minimum]) => {
    const { count } = work[name as keyof typeof minimums];
    return count >= minimum ? [] : `only ${count} ${name} happened`;
  });
}

/** Lists the reasons that the drill failed. Empty if it passed. */
export function listFailures(report: DrillReport, minimums: Minimums): string[] {
  const { lost, doubled, misplaced, silent, late, unresolved, asks, answered, faults } = report;
  const midTurn = faults.filter(({ isMidTurn }) => isMidTurn).length;
  const findings = {
    lost,
    doubled,
    misplaced,
    silent,
    late,
    'left running': report.leftRunning,
    'revision lost': report.revisionsLost,
    'commit doubled': report.commitsDoubled,
    'wrongly landed': report.wronglyLanded,
    unresolved,
  };
  return [
    ...Object.entries(findings).flatMap(([category, all]) => all.map((it) => `${category}: ${it}`)),
    ...(answered >= MIN_ANSWERED_SHARE * Math.max(asks, 1) ? [] : [`only ${answered} of ${asks} asks were answered`]),
    ...(faults.length >= minimums.minFaults ? [] : [`only ${faults.length} faults were injected`]),
    ...(2 * midTurn >= faults.length ? [] : [`only ${midTurn} of ${faults.length} faults were injected mid-turn`]),
    ...listMissingWork(report.work, minimums),
  ];
}
