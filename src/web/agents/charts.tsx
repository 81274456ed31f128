// Charts of an agent's last 24 hours. Each chart also gives its numbers as text.

import type { ReactNode } from 'react';
import type { HistoryView } from '../../protocol/operations/agents.ts';
import { DAY, formatElapsed, formatSpan, HOUR, SECOND } from '../../protocol/time.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { formatTime } from '../ui/time.ts';
import { useOperation } from '../workspace/use-operation.ts';

type Slot = HistoryView['slots'][number];

/** In the order in which they are stacked, from the bottom up. */
const PHASES = ['working', 'idle', 'down'] as const;

export const useAgentHistories = (): ReturnType<typeof useOperation<'agents.history'>> =>
  useOperation('agents.history', {}, { every: 30 * SECOND, refreshOn: ['availability'] });

const total = (slots: Slot[], phase: (typeof PHASES)[number]): number => slots.reduce((sum, it) => sum + it[phase], 0);
/** Keeps one decimal, because totals rounded to hours would not add up to a day. */
const formatTotal = (ms: number): string => (ms < HOUR ? formatSpan(ms) : `${(ms / HOUR).toFixed(1)} h`);
const formatTotals = (slots: Slot[]): string => PHASES.map((it) => `${it} ${formatTotal(total(slots, it))}`).join(', ');

/** One stacked bar per time slot. The full height is the length of the slot. */
export function StatusBars({ slots }: { slots: Slot[] }): ReactNode {
  const length = DAY / slots.length;
  return (
    <svg
      className="status-bars"
      role="img"
      aria-label={formatTotals(slots)}
      viewBox={`0 0 ${slots.length} 1`}
      preserveAspectRatio="none"
    >
      {slots.map((slot, x) => {
        let top = 1;
        return (
          <g key={slot.at}>
            <title>{`${formatTime(slot.at)}: ${formatTotals([slot])}`}</title>
            <rect x={x + 0.08} width={0.84} height={1} />
            {PHASES.filter((phase) => slot[phase] > 0).map((phase) => {
              // A turn of a few seconds should still show.
              const height = Math.min(top, Math.max(0.06, slot[phase] / length));
              top -= height;
              return <rect key={phase} data-phase={phase} x={x + 0.08} y={top} width={0.84} height={height} />;
            })}
          </g>
        );
      })}
    </svg>
  );
}

export const HourAxis = ({ slots }: { slots: Slot[] }): ReactNode => (
  <div className="hours" aria-hidden>
    {slots
      .filter((_, index) => index % (slots.length / 4) === 0)
      .map(({ at }) => (
        <span key={at}>{formatTime(at)}</span>
      ))}
    <span>now</span>
  </div>
);

/** If `slots` is given, the legend also shows the total time in each phase. */
export const Legend = ({ slots }: { slots?: Slot[] }): ReactNode => (
  <p className="legend">
    {PHASES.map((phase) => (
      <span key={phase} className="status">
        <i className="swatch" data-phase={phase} />
        {phase} {slots && formatTotal(total(slots, phase))}
      </span>
    ))}
  </p>
);

export function DayChart({ history: { slots } }: { history: HistoryView }): ReactNode {
  return (
    <section className="chart stack tight">
      <header>
        <h2>Last 24 hours</h2>
        <Legend slots={slots} />
      </header>
      <StatusBars slots={slots} />
      <HourAxis slots={slots} />
    </section>
  );
}

export function HistoryTable({ history: { slots, answers } }: { history: HistoryView }): ReactNode {
  const answersIn = ({ at }: Slot): HistoryView['answers'] =>
    answers.filter((it) => it.at >= at && it.at < at + DAY / slots.length);
  return (
    <Collapsible summary="Show both charts as a table">
      <table className="table numbers">
        <thead>
          <tr>
            {['From', 'Working', 'Idle', 'Down', 'Time to answer'].map((it) => (
              <th key={it}>{it}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {slots
            .filter((slot) => PHASES.some((phase) => slot[phase] > 0))
            .map((slot) => (
              <tr key={slot.at}>
                <th scope="row">{formatTime(slot.at)}</th>
                {PHASES.map((phase) => (
                  <td key={phase}>{formatSpan(slot[phase])}</td>
                ))}
                <td>
                  {answersIn(slot)
                    .map(({ took }) => formatElapsed(took))
                    .join(', ')}
                </td>
              </tr>
            ))}
        </tbody>
      </table>
    </Collapsible>
  );
}
