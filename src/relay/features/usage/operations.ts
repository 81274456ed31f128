// The operation that sums a person's usage.

import { namesOf, withDisplayNames } from '../../../protocol/display-names.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { DAY } from '../../../protocol/time.ts';
import { addTotals, dayNamer, NO_USAGE, type UsageRow } from '../../../protocol/usage.ts';
import type { UsageSum } from '../../../store/usage-queries.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { loadTaskViews } from '../tasks/lists.ts';

const DEFAULT_PERIOD_MS = 30 * DAY;

/** Sums that are shown under the same name share a row: the parts of one day, or removed members of one handle. */
function toRows<Key>(
  sums: UsageSum<Key>[],
  labelOf: (key: Key) => Pick<UsageRow, 'name' | 'displayNames'>,
): UsageRow[] {
  const rows = new Map<string, UsageRow>();
  for (const sum of sums) {
    const label = labelOf(sum.key);
    const { name } = withDisplayNames(label);
    rows.set(name, { ...label, ...addTotals(rows.get(name) ?? NO_USAGE, sum) });
  }
  return [...rows.values()];
}

async function withTitles(call: Call, rows: UsageRow[]): Promise<UsageRow[]> {
  const tasks = await call.node.store.read(call.caller, { type: 'readAcrossChannels' }, ({ data }) =>
    rows.flatMap(({ name }) => data.tasks.get(name) ?? []),
  );
  const titles = new Map((await loadTaskViews(call, tasks)).map(({ id, title }) => [id, title]));
  return rows.map((row) => ({ ...row, title: titles.get(row.name) }));
}

export const usageHandlers: OperationHandlers<'usage'> = {
  async usage(call, { by, since = call.node.store.now() - DEFAULT_PERIOD_MS, timeZone, limit }) {
    const { node, caller } = call;
    const { directory } = node.store;
    const { usage } = node.store.query(caller, { type: 'readOwn' });
    if (directory.agent(caller))
      throw new Refusal('restricted', 'only a person can read usage', 'Ask your owner to run `wilco usage`.');
    const scope = { viewer: caller, since };
    if (by === 'day') {
      const dayOf = dayNamer(timeZone);
      return toRows(await usage.sumByPeriod(scope, limit), (at) => ({ name: dayOf(at) })).slice(0, limit);
    }
    const sums = await usage.sumBy(by, scope, limit);
    return by === 'task'
      ? withTitles(
          call,
          toRows(sums, (name) => ({ name })),
        )
      : toRows(sums, (name) => namesOf(directory, { name }));
  },
};
