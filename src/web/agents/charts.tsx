// An agent's last 24 hours. Each chart has its numbers in words beside it.

import type { ReactNode } from 'react';
import { Kind } from '../../protocol/kinds.ts';
import type { HistoryView } from '../../protocol/overview.ts';
import { DAY, formatElapsed, formatSpan, HOUR, parseDuration, SECOND } from '../../protocol/time.ts';
import { Fold } from '../ui/fold.tsx';
import { formatTime } from '../ui/time.ts';
import { plural } from '../ui/words.tsx';
import { useOperation } from '../workspace/use-operation.ts';

type Slot = HistoryView['slots'][number];

/** From the bottom of a column up. */
const PHASES = ['working', 'idle', 'down'] as const;
const SCALE = ['0.1 s', '1 s', '10 s', '1 min', '10 min', '1 h', '6 h', '4 days'];
const TICKS = SCALE.map(parseDuration);

export const useHistories = (): ReturnType<typeof useOperation<'agents.history'>> =>
  useOperation('agents.history', {}, { every: 30 * SECOND, refreshOn: [Kind.presence] });

const total = (slots: Slot[], phase: (typeof PHASES)[number]): number => slots.reduce((sum, it) => sum + it[phase], 0);
/** Whole hours would not add up to a day. */
const formatTotal = (ms: number): string => (ms < HOUR ? formatSpan(ms) : `${(ms / HOUR).toFixed(1)} h`);
const inWords = (slots: Slot[]): string => PHASES.map((it) => `${it} ${formatTotal(total(slots, it))}`).join(', ');
const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;

/** The time within which a share of the answers came. */
export function quantile({ answers }: HistoryView, share: number): number | undefined {
  return answers.map(({ took }) => took).sort((a, b) => a - b)[Math.ceil(share * answers.length) - 1];
}

/** A column for each slot, as high as the slot is long. */
export function Strip({ slots }: { slots: Slot[] }): ReactNode {
  const length = DAY / slots.length;
  return (
    <svg
      className="strip"
      role="img"
      aria-label={inWords(slots)}
      viewBox={`0 0 ${slots.length} 1`}
      preserveAspectRatio="none"
    >
      {slots.map((slot, x) => {
        let top = 1;
        return (
          <g key={slot.at}>
            <title>{`${formatTime(slot.at)}: ${inWords([slot])}`}</title>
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

const Hours = ({ slots }: { slots: Slot[] }): ReactNode => (
  <div className="hours" aria-hidden>
    {slots
      .filter((_, index) => index % (slots.length / 4) === 0)
      .map(({ at }) => (
        <span key={at}>{formatTime(at)}</span>
      ))}
    <span>now</span>
  </div>
);

/** With `slots`, it has their totals too. */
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
      <Strip slots={slots} />
      <Hours slots={slots} />
    </section>
  );
}

/** Answers take from a second to hours, so the scale is logarithmic. */
function Dots({ history: { answers, slots } }: { history: HistoryView }): ReactNode {
  const times = answers.map(({ took }) => took);
  const first = Math.max(
    0,
    TICKS.findLastIndex((tick) => tick <= Math.min(...times)),
  );
  const ticks = TICKS.filter(
    (_, index) => index >= first && (TICKS[index - 1] ?? 0) <= Math.max(...times, TICKS[0] ?? 0),
  );
  const [low = 1, high = 1] = [ticks[0], ticks.at(-1)];
  const y = (ms: number): string => percent(Math.min(1, Math.max(0, Math.log(high / ms) / Math.log(high / low))));
  const x = (at: number): string => percent((at - (slots[0]?.at ?? 0)) / DAY);
  return (
    <svg className="dots" role="img" aria-label="The time that each answer took. The table below has the numbers.">
      {ticks.map((tick) => (
        <g key={tick}>
          <line x2="100%" y1={y(tick)} y2={y(tick)} />
          <text x={-8} y={y(tick)}>
            {SCALE[TICKS.indexOf(tick)]}
          </text>
        </g>
      ))}
      {answers.map(({ at, took }) => (
        <circle key={`${at}/${took}`} cx={x(at)} cy={y(took)} r={3.5}>
          <title>{`${formatTime(at)}: ${formatElapsed(took)}`}</title>
        </circle>
      ))}
    </svg>
  );
}

export function AnswerChart({ history }: { history: HistoryView }): ReactNode {
  const [median, slow] = [quantile(history, 0.5), quantile(history, 0.9)];
  return (
    <section className="chart stack tight">
      <header>
        <h2>Time to answer</h2>
        {median === undefined || slow === undefined ? (
          <span>No answer in the last 24 hours</span>
        ) : (
          <span>
            {plural(history.answers.length, 'answer')}
            {history.answers.length === 1
              ? `, in ${formatElapsed(median)}`
              : `: half within ${formatElapsed(median)}, nine in ten within ${formatElapsed(slow)}`}
          </span>
        )}
      </header>
      {median !== undefined && (
        <>
          <Dots history={history} />
          <Hours slots={history.slots} />
        </>
      )}
    </section>
  );
}

export function HistoryTable({ history: { slots, answers } }: { history: HistoryView }): ReactNode {
  const within = ({ at }: Slot): HistoryView['answers'] =>
    answers.filter((it) => it.at >= at && it.at < at + DAY / slots.length);
  return (
    <Fold summary="Both charts as a table">
      <table className="table numbers">
        <thead>
          <tr>
            {['From', 'Working', 'Idle', 'Down', 'Answers took'].map((it) => (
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
                  {within(slot)
                    .map(({ took }) => formatElapsed(took))
                    .join(', ')}
                </td>
              </tr>
            ))}
        </tbody>
      </table>
    </Fold>
  );
}
