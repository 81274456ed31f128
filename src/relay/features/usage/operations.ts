// The operation that sums a person's usage.
import { Refusal } from '../../../protocol/errors.ts';
import { DAY } from '../../../protocol/time.ts';
import { addTotals, dayNamer, NO_USAGE, type UsageRow, type UsageTotals } from '../../../protocol/usage.ts';
import type { UsageSum } from '../../../store/usage-queries.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { loadTaskViews } from '../tasks/lists.ts';

const DEFAULT_PERIOD_MS = 30 * DAY;

/** Sums with the same name share a row: the parts of one day, or an agent and an earlier one of its name. */
function toRows<Key>(sums: UsageSum<Key>[], nameOf: (key: Key) => string): UsageRow[] {
  const rows = new Map<string, UsageTotals>();
  for (const sum of sums) {
    const name = nameOf(sum.key);
    rows.set(name, addTotals(rows.get(name) ?? NO_USAGE, sum));
  }
  return [...rows].map(([name, totals]) => ({ name, ...totals }));
}

async function withTitles(call: Call, rows: UsageRow[]): Promise<UsageRow[]> {
  const tasks = await call.node.store.read(call.caller, { type: 'readAcrossChannels' }, ({ data }) =>
    rows.flatMap(({ name }) => data.tasks.get(name) ?? []),
  );
  const titles = new Map((await loadTaskViews(call, tasks)).map(({ id, title }) => [id, title]));
  return rows.map((row) => ({ ...row, title: titles.get(row.name) }));
}

export const usageHandlers: OperationHandlers<'usage'> = {
  async usage(call, { by, since = Date.now() - DEFAULT_PERIOD_MS, timeZone, limit }) {
    const { node, caller } = call;
    const { directory } = node.store;
    const { usage } = node.store.query(caller, { type: 'readOwn' });
    if (directory.agent(caller))
      throw new Refusal('restricted', 'only a person can read usage', 'Ask your owner to run `wilco usage`.');
    const scope = { viewer: caller, since };
    if (by === 'day') return toRows(await usage.sumByPeriod(scope, limit), dayNamer(timeZone)).slice(0, limit);
    const sums = await usage.sumBy(by, scope, limit);
    return by === 'task' ? withTitles(call, toRows(sums, String)) : toRows(sums, (key) => directory.nameOf(key));
  },
};
