// Finds tasks.
import { sql } from 'kysely';
import { type Delivery, sortBySeq } from '../ledger/delivery.ts';
import type { Task, TaskBranch } from '../ledger/tasks.ts';
import type { Db } from './engine.ts';
import { fromBodies } from './record-sql.ts';

/** The tasks that are in these channels, or have a branch of this owner's. */
export interface TaskScope {
  channels: string[];
  owner: string;
}

const MAX_MATCHES = 100;
const BATCH_SIZE = 200;

export class TaskQueries {
  readonly #db: Db;

  constructor(db: Db) {
    this.#db = db;
  }

  /** The open tasks, and then those that changed at `since` or later. */
  async list(scope: TaskScope, { since = 0, limit }: { since?: number; limit: number }): Promise<Task[]> {
    const [open, finished] = await Promise.all([
      this.#newest(scope, 1, 0, limit),
      this.#newest(scope, 0, since, limit),
    ]);
    return [...new Map([...open, ...finished].map((task) => [task.id, task])).values()].slice(0, limit);
  }

  /** The open tasks that have a branch of this owner's, oldest first. */
  async openFor(owner: string): Promise<Task[]> {
    const query = this.#db.selectFrom('task').select('body').where('is_open', '=', 1);
    const owned = this.#db.selectFrom('task_branch').select('id').whereRef('task', '=', sql.ref('task.id'));
    const found = query.where(({ exists }) => exists(owned.where('owner', '=', owner)));
    return fromBodies(await found.orderBy('updated_at').execute());
  }

  /** The first few tasks whose id begins with a prefix of hex digits. */
  async withIdLike(prefix: string): Promise<Task[]> {
    const query = this.#db.selectFrom('task').select('body').where('id', '>=', prefix).where('id', '<', `${prefix}g`);
    return fromBodies(await query.orderBy('id').limit(MAX_MATCHES).execute());
  }

  /** The ids of some revisions whose files are due for deletion. */
  async expiredRevisions(now: number): Promise<string[]> {
    const query = this.#db.selectFrom('revision').select('id').where('kept_until', '<', Math.floor(now));
    return (await query.limit(BATCH_SIZE).execute()).map(({ id }) => id);
  }

  /** The first few branches that landed as a commit that begins with a prefix of hex digits. */
  async branchesLandedAs(prefix: string): Promise<TaskBranch[]> {
    const query = this.#db.selectFrom('task_branch').select('body').where('landed_as', '>=', prefix);
    return fromBodies(await query.where('landed_as', '<', `${prefix}g`).limit(MAX_MATCHES).execute());
  }

  /** The deliveries of the messages in a task's own thread, oldest first. */
  async deliveriesInThread({ id, request }: Task): Promise<Delivery[]> {
    const messages = this.#db.selectFrom('event').select('id').where('thread', '=', id);
    // The request is named too, since it may have been deleted.
    const query = this.#db
      .selectFrom('delivery')
      .select('body')
      .where('message', 'in', messages.union(sql<{ id: string }>`select ${request}`));
    return sortBySeq(fromBodies<Delivery>(await query.execute()));
  }

  async #newest({ channels, owner }: TaskScope, isOpen: 0 | 1, since: number, limit: number): Promise<Task[]> {
    const owned = this.#db.selectFrom('task_branch').select('task').where('owner', '=', owner);
    const query = this.#db
      .selectFrom('task')
      .select('body')
      .where('is_open', '=', isOpen)
      .where('updated_at', '>=', Math.floor(since))
      .where((row) => row.or([row('channel', 'in', ['', ...channels]), row('id', 'in', owned)]));
    return fromBodies(await query.orderBy('updated_at', 'desc').orderBy('id').limit(limit).execute());
  }
}
