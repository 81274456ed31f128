// A chart of how long an agent's answers took.
import type { ReactNode } from 'react';
import type { HistoryView } from '../../protocol/operations/agents.ts';
import { DAY, formatElapsed, parseDuration } from '../../protocol/time.ts';
import { GridLine, percent } from '../ui/chart.tsx';
import { plural } from '../ui/text.tsx';
import { formatTime } from '../ui/time.ts';
import { HourAxis } from './charts.tsx';

const TICK_LABELS = ['0.1 s', '1 s', '10 s', '1 min', '10 min', '1 h', '6 h', '4 days'];
const TICKS = TICK_LABELS.map(parseDuration);

/** The time within which the given share (0 to 1) of the answers arrived. */
export function quantile({ answers }: HistoryView, share: number): number | undefined {
  return answers.map(({ took }) => took).sort((a, b) => a - b)[Math.ceil(share * answers.length) - 1];
}

/** Answers take from a second to hours, so the scale is logarithmic. */
function ScatterPlot({ history: { answers, slots } }: { history: HistoryView }): ReactNode {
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
    <svg className="plot dots" role="img" aria-label="How long each answer took. The table below has the numbers.">
      {ticks.map((tick) => (
        <GridLine key={tick} y={y(tick)} label={TICK_LABELS[TICKS.indexOf(tick)]} />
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
  const [median, p90] = [quantile(history, 0.5), quantile(history, 0.9)];
  return (
    <section className="chart stack tight">
      <header>
        <h2>Time to answer</h2>
        {median === undefined || p90 === undefined ? (
          <span>No answers in the last 24 hours</span>
        ) : (
          <span>
            {plural(history.answers.length, 'answer')}
            {history.answers.length === 1
              ? `, in ${formatElapsed(median)}`
              : `: half within ${formatElapsed(median)}, nine in ten within ${formatElapsed(p90)}`}
          </span>
        )}
      </header>
      {median !== undefined && (
        <>
          <ScatterPlot history={history} />
          <HourAxis slots={history.slots} />
        </>
      )}
    </section>
  );
}
