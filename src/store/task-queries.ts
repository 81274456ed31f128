// Finds tasks.
import { type SelectQueryBuilder, sql } from 'kysely';
import { type Delivery, sortBySeq } from '../ledger/delivery.ts';
import type { TaskVersion } from '../ledger/seen-tasks.ts';
import type { Task, TaskBranch } from '../ledger/tasks.ts';
import type { TaskState } from '../protocol/tasks.ts';
import { idStartsWith } from './conditions.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Db } from './engine.ts';
import { agentsColumn, recordTables } from './records.ts';
import type { Schema } from './schema.ts';

/** The tasks that are in these channels, or have a branch of this owner's. */
export interface TaskScope {
  channels: string[];
  owner: string;
  /** Of those, only the ones that this agent has worked on, and that this member asked for. */
  agent?: string;
  by?: string;
}

export interface FinishedRange {
  /** The earliest and the latest `updatedAt`. */
  since?: number;
  until?: number;
  /** The last task of the previous page, for the default order, which has the newest first. */
  after?: TaskVersion;
  order?: 'asc' | 'desc';
  states?: TaskState[];
  /** Keeps only, or leaves out, the tasks that are `done` in these channels. */
  doneIn?: { channels: string[]; isWanted: boolean };
  limit: number;
}

type Tasks = SelectQueryBuilder<Schema, 'task', object>;

const MAX_MATCHES = 100;

export class TaskQueries {
  readonly #db: Db;
  readonly #records: RecordReader;

  constructor(db: Db, records: RecordReader) {
    this.#records = records;
    this.#db = db;
  }

  /** Newest first. */
  async open(scope: TaskScope): Promise<Task[]> {
    return this.#records.records(
      recordTables.tasks,
      await this.#inScope(scope, 1, 'desc').select(['id', 'body']).execute(),
    );
  }

  async channelsWithTasksToReview(): Promise<string[]> {
    const channels = this.#db.selectFrom('task').select((row) => row.ref('review_in').$notNull().as('channel'));
    return (await channels.distinct().where('review_in', 'is not', null).execute()).map(({ channel }) => channel);
  }

  /** The tasks that have reviewers and no open delivery, newest first. */
  async toReview(scope: TaskScope): Promise<Task[]> {
    const query = this.#inScope(scope, 1, 'desc').where('review_in', 'is not', null);
    return this.#records.records(recordTables.tasks, await query.select(['id', 'body']).execute());
  }

  async finished(scope: TaskScope, range: FinishedRange): Promise<TaskVersion[]> {
    const { since = 0, until, after, states, doneIn, order = 'desc', limit } = range;
    let query = this.#inScope(scope, 0, order).where('updated_at', '>=', Math.floor(since));
    if (until !== undefined) query = query.where('updated_at', '<=', until);
    if (after) query = query.where(sql<boolean>`(updated_at, id) < (${Math.ceil(after.updatedAt)}, ${after.id})`);
    if (states) query = query.where('finished_as', 'in', states);
    if (doneIn)
      query = query.where((row) => {
        const isDoneThere = row.and([row('finished_as', '=', 'done'), row('channel', 'in', ['', ...doneIn.channels])]);
        return doneIn.isWanted ? isDoneThere : row.not(isDoneThere);
      });
    return query.select(['id', 'updated_at as updatedAt']).limit(limit).execute();
  }

  /** The first few tasks whose id begins with a prefix of hex digits. */
  async withIdLike(prefix: string): Promise<Task[]> {
    const query = this.#db.selectFrom('task').select(['id', 'body']).where(idStartsWith('id', prefix));
    return this.#records.records(recordTables.tasks, await query.orderBy('id').limit(MAX_MATCHES).execute());
  }

  /** The first few branches that landed as a commit that begins with a prefix of hex digits. */
  async branchesLandedAs(prefix: string): Promise<TaskBranch[]> {
    const query = this.#db.selectFrom('task_branch').select(['id', 'body']);
    // A SHA-256 commit is stored like an id, and a SHA-1 commit as text.
    const matches = sql<boolean>`(${idStartsWith('landed_as', prefix)} or landed_as between ${prefix} and ${`${prefix}g`})`;
    const rows = await query.where(matches).limit(MAX_MATCHES).execute();
    return this.#records.records(recordTables.taskBranches, rows);
  }

  /** The deliveries of the messages in a task's own thread, oldest first. */
  async deliveriesInThread({ id, request }: Task): Promise<Delivery[]> {
    const messages = this.#db.selectFrom('event').select('id').where('thread', '=', id);
    // The request is named too, since it may have been deleted.
    const query = this.#db
      .selectFrom('delivery')
      .select(['id', 'body'])
      .where('message', 'in', messages.union(sql<{ id: string }>`select ${request}`));
    return sortBySeq(this.#records.records(recordTables.deliveries, await query.execute()));
  }

  #inScope({ channels, owner, agent, by }: TaskScope, isOpen: 0 | 1, order: 'asc' | 'desc'): Tasks {
    const owned = this.#db.selectFrom('task_branch').select('task').where('owner', '=', owner);
    let query = this.#db
      .selectFrom('task')
      .where('is_open', '=', isOpen)
      .where((row) => row.or([row('channel', 'in', ['', ...channels]), row('id', 'in', owned)]));
    if (by) query = query.where('asked_by', '=', by);
    if (agent) query = query.where('agents', 'like', `%${agentsColumn([agent])}%`);
    return query.orderBy('updated_at', order).orderBy('id', order);
  }
}
