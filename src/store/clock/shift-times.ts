// Adjusts the times that something waits for to a jump of the clock. The writer does this before any write sees them.
import { type ClockJump, shiftDelivery } from '../../ledger/clock-jump.ts';
import { MAX_LATER, rewindSeen, type TaskVersion } from '../../ledger/seen-tasks.ts';
import { nextScheduledTime } from '../../protocol/workflow/definition.ts';
import type { Rows } from '../rows.ts';
import { type RoundTrip, rawStatement } from '../statements.ts';
import type { UnitOfWork } from '../unit-of-work.ts';
import type { Workflow } from '../workflow-records.ts';

/** The rows of each table that have such a time. */
const CONDITIONS = {
  delivery: 'due_at is not null',
  lease: "state = 'live'",
  file_lease: 'true',
  notification: 'true',
  reminder: 'due_at is not null',
  workflow: 'due_at is not null',
  run: 'under_way_in is not null',
  command: 'true',
  link: "state = 'open'",
  upload: 'true',
  file: 'check_at is not null',
  seen_tasks: 'true',
};
type Table = keyof typeof CONDITIONS;
export type TimedRows = Map<Table, string[]>;

const NEWEST_FINISHED_TASKS = rawStatement(
  `select id, updated_at as "updatedAt" from task where is_open = 0 order by updated_at desc limit ${MAX_LATER}`,
);

export async function findTimedRows(roundTrip: RoundTrip): Promise<TimedRows> {
  const tables = Object.keys(CONDITIONS) as Table[];
  const found = await roundTrip(tables.map((name) => rawStatement(`select id from ${name} where ${CONDITIONS[name]}`)));
  return new Map(tables.map((name, at) => [name, (found[at] as Array<{ id: string }>).map(({ id }) => id)]));
}

/** A cron schedule names times on the clock, so it follows the clock. */
function shiftSchedule({ definition: { trigger }, dueAt }: Workflow, setMs: number, now: number): number | null {
  if (dueAt === null || trigger.on !== 'schedule') return dueAt;
  if (trigger.cron === undefined) return dueAt + setMs;
  try {
    return Math.min(dueAt, nextScheduledTime(trigger, now) ?? dueAt);
  } catch {
    // A damaged schedule must not fail every write. It is reported when it comes due.
    return dueAt;
  }
}

/** Otherwise a task that finishes in the repeated time would count as seen. */
function rewindSeenTasks(data: UnitOfWork, people: string[] = []): void {
  for (const seen of people.flatMap((id) => data.seenTasks.get(id) ?? []))
    if (seen.upTo >= data.now)
      data.seenTasks.put(rewindSeen(seen, data.select<TaskVersion>(NEWEST_FINISHED_TASKS), data.now));
}

/** A pause moves only the limits on someone's response. Links, delays and reminders are about time that really passes. */
export function shiftTimes(data: UnitOfWork, ids: TimedRows, jump: ClockJump): void {
  const { setMs, pausedMs } = jump;
  function update<Row, Column extends string>(
    rows: Rows<Row, Column>,
    keys: string[] = [],
    changes: (row: Row) => Partial<Row>,
  ): void {
    for (const row of keys.flatMap((key) => rows.get(key) ?? [])) rows.put({ ...row, ...changes(row) });
  }

  const leases = ids.get('lease')?.flatMap((id) => data.leases.get(id) ?? []) ?? [];
  const closedTurns = leases.flatMap((lease) => lease.closedTurns.flatMap(({ delivery }) => delivery ?? []));
  const deliveries = new Set([...(ids.get('delivery') ?? []), ...closedTurns]);
  update(data.deliveries, [...deliveries], (delivery) => shiftDelivery(delivery, jump));
  update(data.fileLeases, ids.get('file_lease'), ({ expiresAt }) => ({ expiresAt: expiresAt + setMs + pausedMs }));
  if (setMs === 0) return;

  // A forward jump counts as an outage, which a lease outlasts anyway. After a backward one it starts again.
  update(data.leases, ids.get('lease'), ({ beatAt }) => ({ beatAt: setMs < 0 ? data.now : beatAt + setMs }));
  update(data.notifications, ids.get('notification'), ({ at, dueAt, about }) => ({
    at: at + setMs,
    dueAt: dueAt + setMs,
    about: about && { ...about, since: about.since + setMs },
  }));
  update(data.reminders, ids.get('reminder'), ({ waits }) => ({
    waits: waits.map((wait) => ({ ...wait, since: wait.since + setMs, dueAt: wait.dueAt && wait.dueAt + setMs })),
  }));
  update(data.workflows, ids.get('workflow'), (workflow) => ({ dueAt: shiftSchedule(workflow, setMs, data.now) }));
  update(data.runs, ids.get('run'), ({ dueAt }) => ({ dueAt: dueAt + setMs }));
  update(data.commands, ids.get('command'), ({ keptUntil }) => ({ keptUntil: keptUntil + setMs }));
  // A virtual machine's pause looks like a clock that was set forward, and a link lets its holder in.
  if (setMs < 0) update(data.links, ids.get('link'), ({ expiresAt }) => ({ expiresAt: expiresAt + setMs }));
  update(data.uploads, ids.get('upload'), ({ until }) => ({ until: until + setMs }));
  update(data.files, ids.get('file'), ({ checkAt }) => ({ checkAt: checkAt && checkAt + setMs }));
  if (setMs < 0) rewindSeenTasks(data, ids.get('seen_tasks'));
}
