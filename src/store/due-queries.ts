// Finds timed work other than deliveries: notifications, reminders, schedules and workflow runs.
import { sql } from 'kysely';
import { parseJson } from './damage/parse-json.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Db } from './engine.ts';
import { recordTables } from './records.ts';
import type { Run, WorkflowOutline } from './workflow-records.ts';

export type DueWork = Record<'topics' | 'reminders' | 'schedules' | 'runs', string[]>;

export interface DueWorkflowItem {
  type: 'schedule' | 'run';
  id: string;
  /** Null for a run that has ended. */
  workflow: string | null;
}

const BATCH_SIZE = 200;

export class DueQueries {
  readonly #db: Db;
  readonly #records: RecordReader;

  constructor(db: Db, records: RecordReader) {
    this.#records = records;
    this.#db = db;
  }

  /** A single statement, because every node calls this several times a second. `extra` lengthens each list. */
  async due(now: number, extra = 0): Promise<DueWork> {
    const due = (list: keyof DueWork, table: string, column: string): unknown =>
      sql`select * from (select ${sql.lit(list)} as list, ${sql.ref(column)} as id from ${sql.table(table)}
        where due_at <= ${now} order by due_at limit ${sql.lit(BATCH_SIZE + extra)}) as ${sql.id(list)}`;
    const lists = [
      due('topics', 'notification', 'topic'),
      due('reminders', 'reminder', 'id'),
      due('schedules', 'workflow', 'id'),
      due('runs', 'run', 'id'),
    ];
    const query = sql<{ list: keyof DueWork; id: string }>`${sql.join(lists, sql` union all `)}`;
    const { rows } = await query.execute(this.#db);
    const idsIn = (list: keyof DueWork): string[] => [
      ...new Set(rows.flatMap((row) => (row.list === list ? row.id : []))),
    ];
    return {
      topics: idsIn('topics'),
      reminders: idsIn('reminders'),
      schedules: idsIn('schedules'),
      runs: idsIn('runs'),
    };
  }

  /** Every due schedule and each workflow's first due runs, in an order that takes the workflows in turn. */
  async dueByWorkflow(now: number, runsEach: number): Promise<DueWorkflowItem[]> {
    const query = sql<DueWorkflowItem>`select type, id, workflow from (
        select 'schedule' as type, id, id as workflow, due_at, 1 as place from workflow where due_at <= ${now}
        union all
        select 'run', id, under_way_in, due_at, row_number() over (partition by under_way_in order by due_at)
        from run where due_at <= ${now}
      ) as due where place <= ${runsEach} order by place, due_at`;
    return (await query.execute(this.#db)).rows;
  }

  /** The workflows whose last run failed, each with the key that signed it. */
  failingWorkflows(): Promise<Array<{ id: string; key: string }>> {
    const failing = this.#db.selectFrom('workflow').where('failing_for', 'is not', null);
    return failing.select((row) => ['id', row.ref('failing_for').$notNull().as('key')]).execute();
  }

  async workflowOutlines(): Promise<WorkflowOutline[]> {
    const rows = await this.#db
      .selectFrom('workflow')
      .select(['id', 'outline'])
      .where('outline', 'is not', null)
      .execute();
    return rows.flatMap(({ id, outline }) => {
      const parsed = parseJson(outline ?? '');
      if (!Array.isArray(parsed)) return [];
      const [channel, key, name] = parsed as [string, string, string];
      return { id, channel, key, name };
    });
  }

  async newestRuns(seed: string, limit: number): Promise<Run[]> {
    const query = this.#db.selectFrom('run').select(['id', 'body']).where('seed', '=', seed);
    return this.#records.records(
      recordTables.runs,
      await query.orderBy('began_at', 'desc').orderBy('id').limit(limit).execute(),
    );
  }
}
