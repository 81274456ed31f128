// One bar for each day. What is unknown has no height to draw, so a hatched cap of a fixed size marks it.
import { type ReactNode, useId } from 'react';
import { explainGap, formatMeasure, type Measure, turnsWithout } from '../../protocol/usage-text.ts';
import { GridLine, percent } from '../ui/chart.tsx';
import { formatShortDate } from '../ui/time.ts';
import { type Day, ticksUpTo } from './days.ts';
import { MEASURE_NAMES } from './table.tsx';

const CAP_HEIGHT = 14;
const MIN_BAR_SHARE = 0.01;
/** As shares of a day's width and of the chart's. */
const BAR_WIDTH = { ofDay: 0.72, max: 0.1 };
/** As many as fit on a phone. */
const MAX_DAY_LABELS = 5;

interface ChartProps {
  days: Day[];
  measure: Measure;
}

function formatTick(value: number, measure: Measure): string {
  if (measure !== 'costUsd') return value.toLocaleString('en', { notation: 'compact' });
  const digits = Number.isInteger(value) ? ({ notation: 'compact' } as const) : {};
  return value.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits });
}

function describeDay(day: Day, measure: Measure): string {
  const gap = explainGap(day, measure);
  const figure = day.turns === 0 ? 'no turns' : formatMeasure(day, measure);
  return `${formatShortDate(day.at)}: ${figure}${gap ? ` (${gap})` : ''}`;
}

export function DayBars({ days, measure }: ChartProps): ReactNode {
  const hatching = useId();
  const isAnyKnown = days.some((day) => day.turns > 0 && day[measure] !== null);
  const ticks = ticksUpTo(Math.max(...days.map((day) => day[measure] ?? 0)), measure === 'costUsd' ? 0.01 : 1);
  const top = ticks.at(-1) ?? 1;
  const slot = 1 / days.length;
  const width = Math.min(BAR_WIDTH.ofDay * slot, BAR_WIDTH.max);
  const labelEvery = Math.ceil(days.length / MAX_DAY_LABELS);
  return (
    <svg className="plot day-bars" role="img" aria-label={`${MEASURE_NAMES[measure]} by day. A table follows.`}>
      <pattern id={hatching} width={5} height={5} patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
        <rect width={2} height={5} />
      </pattern>
      {ticks.map((tick) => (
        <GridLine key={tick} y={percent(1 - tick / top)} label={isAnyKnown && formatTick(tick, measure)} />
      ))}
      {days.map((day, index) => {
        const value = day[measure] ?? 0;
        const height = value > 0 ? Math.max(MIN_BAR_SHARE, value / top) : 0;
        const bar = { x: percent((index + 0.5) * slot - width / 2), y: percent(1 - height), width: percent(width) };
        return (
          <g key={day.name} className="day">
            <title>{describeDay(day, measure)}</title>
            <rect className="slot" x={percent(index * slot)} width={percent(slot)} height="100%" />
            {value > 0 && <rect className="known" {...bar} height={percent(height)} />}
            {turnsWithout(day, measure) > 0 && (
              <rect
                className="unknown"
                {...bar}
                height={CAP_HEIGHT}
                transform={`translate(0 ${-CAP_HEIGHT})`}
                fill={`url(#${hatching})`}
              />
            )}
            {(days.length - 1 - index) % labelEvery === 0 && (
              <text x={percent((index + 0.5) * slot)} y="100%" dy={18}>
                {formatShortDate(day.at)}
              </text>
            )}
          </g>
        );
      })}
    </svg>
  );
}

export function BarLegend({ days, measure }: ChartProps): ReactNode {
  if (days.every((day) => turnsWithout(day, measure) === 0)) return null;
  return (
    <p className="legend">
      <span className="status">
        <i className="swatch known" /> reported
      </span>
      <span className="status">
        <i className="swatch unknown" /> unknown, and not to scale
      </span>
    </p>
  );
}
