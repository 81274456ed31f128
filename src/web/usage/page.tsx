import './usage.css';
import { ChartColumn } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import { shortId } from '../../protocol/explain.ts';
import { DAY, MINUTE, SECOND } from '../../protocol/time.ts';
import {
  addTotals,
  localTimeZone,
  NO_USAGE,
  startOfLastDays,
  type UsageGroup,
  type UsageRow,
  type UsageTotals,
} from '../../protocol/usage.ts';
import { explainGap, formatMeasure, type Measure, measures } from '../../protocol/usage-text.ts';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { Collapsible } from '../ui/collapsible.tsx';
import { Page } from '../ui/page.tsx';
import { Segments } from '../ui/segments.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { formatDay } from '../ui/time.ts';
import { useClock } from '../workspace/use-clock.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { BarLegend, DayBars } from './chart.tsx';
import { type Day, listDays } from './days.ts';
import { MEASURE_NAMES, UsageTable } from './table.tsx';

const PERIODS = [
  [1, '24 hours'],
  [7, '7 days'],
  [30, '30 days'],
  [90, '90 days'],
] as const;
const DEFAULT_DAYS = 30;
const ROWS = { atFirst: 10, atMost: 1000 };

interface Period {
  since: number;
  timeZone: string;
}

/** A night's work spans two days, so one day is the last 24 hours. It is rounded, as it is part of a query's key. */
const startOf = (days: number, now: number): number =>
  days === 1 ? now - (now % MINUTE) - DAY : startOfLastDays(days, now);

/** Each call sums the whole period, so it is not repeated for every event. */
const useUsage = (by: UsageGroup, period: Period, limit?: number): ReturnType<typeof useOperation<'usage'>> =>
  useOperation('usage', { by, ...period, limit }, { every: 15 * SECOND, keepPrevious: true });

const Totals = ({ totals }: { totals: UsageTotals }): ReactNode => (
  <dl className="usage-totals">
    {measures.map((measure) => (
      <div key={measure}>
        <dt>{MEASURE_NAMES[measure]}</dt>
        <dd className="figure">{formatMeasure(totals, measure)}</dd>
        {explainGap(totals, measure) && <dd>{explainGap(totals, measure)}</dd>}
      </div>
    ))}
  </dl>
);

function ByDay({ days }: { days: Day[] }): ReactNode {
  const [chosen, setChosen] = useState<Measure>();
  const measure = chosen ?? measures.findLast((it) => days.some((day) => day[it] !== null)) ?? 'turns';
  const options = measures.map((it) => [it, MEASURE_NAMES[it]] as const);
  return (
    <section className="chart stack tight">
      <header>
        <h2>By day</h2>
        <Segments label="The chart shows" options={options} value={measure} onChange={setChosen} />
      </header>
      <DayBars days={days} measure={measure} />
      <BarLegend days={days} measure={measure} />
      <Collapsible summary="Show the chart as a table">
        <UsageTable
          heading="Day"
          rows={days.filter(({ turns }) => turns > 0).reverse()}
          labelOf={({ at }) => formatDay(at)}
        />
      </Collapsible>
    </section>
  );
}

function TaskLabel({ name, title }: UsageRow): ReactNode {
  if (title === undefined)
    return <span className="muted">A task that is deleted, or that you cannot see ({shortId(name)})</span>;
  return <Link href={title ? paths.message(name) : paths.task(name)}>{title || `Task ${shortId(name)}`}</Link>;
}

function Breakdown({ by, heading, period }: { by: UsageGroup; heading: string; period: Period }): ReactNode {
  const [limit, setLimit] = useState(ROWS.atFirst);
  const query = useUsage(by, period, Math.min(limit + 1, ROWS.atMost));
  return (
    <section className="stack tight" data-by={by}>
      <h2>By {by}</h2>
      <Loaded query={query}>
        {(rows) => (
          <>
            <UsageTable
              heading={heading}
              rows={rows.slice(0, limit)}
              labelOf={(row) => (by === 'task' ? <TaskLabel {...row} /> : row.name)}
            />
            {rows.length > limit && <Button onClick={() => setLimit(10 * limit)}>Show more {by}s</Button>}
            {rows.length === ROWS.atMost && <p className="muted">Only the first {ROWS.atMost} are shown.</p>}
          </>
        )}
      </Loaded>
    </section>
  );
}

export default function UsagePage(): ReactNode {
  const [params, setParams] = useSearchParams();
  const days = PERIODS.find(([count]) => `${count}` === params.get('days'))?.[0] ?? DEFAULT_DAYS;
  const { now } = useClock(MINUTE);
  const period = { since: startOf(days, now), timeZone: localTimeZone(now) };
  const empty = (
    <EmptyState icon={ChartColumn} title="No turns in this period">
      When your agents work, or an agent works on something that you asked for, its turns and cost show here.
    </EmptyState>
  );
  return (
    <Page title="Usage">
      <div className="usage stack">
        <div className="usage-period">
          <p className="muted">Your agents, and what you asked of any agent.</p>
          <Segments
            label="Period"
            options={PERIODS}
            value={days}
            onChange={(count) => setParams({ days: `${count}` }, { replace: true })}
          />
        </div>
        <Loaded query={useUsage('day', period)} empty={empty}>
          {(rows) => (
            <>
              <Totals totals={rows.reduce(addTotals, NO_USAGE)} />
              <ByDay days={listDays(rows, period.since, now, period.timeZone)} />
              <div className="usage-breakdowns">
                <Breakdown by="agent" heading="Agent" period={period} />
                <Breakdown by="person" heading="Person" period={period} />
                <Breakdown by="task" heading="Task" period={period} />
              </div>
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
