// Reads turns' plans and steps, and finds those that are due for deletion.
import type { Step } from '../protocol/steps.ts';
import type { Db } from './engine.ts';
import { chunks, fromBodies } from './record-sql.ts';
import type { StoredTurn } from './step-records.ts';

const BATCH_SIZE = 200;

export class StepQueries {
  readonly #db: Db;

  constructor(db: Db) {
    this.#db = db;
  }

  /** The turns of each ask are in order, oldest first. */
  async turnsOf(asks: string[]): Promise<StoredTurn[]> {
    const turns: StoredTurn[] = [];
    for (const some of chunks(asks)) {
      const query = this.#db.selectFrom('step_turn').select('body').where('ask', 'in', some);
      turns.push(...fromBodies<StoredTurn>(await query.orderBy('started_at').orderBy('turn').execute()));
    }
    return turns;
  }

  /** In the order in which they last changed. */
  async changedAfter(turn: string, version: number, limit: number): Promise<Step[]> {
    const query = this.#db.selectFrom('step').select('body').where('turn', '=', turn).where('version', '>', version);
    return fromBodies(await query.orderBy('version').limit(limit).execute());
  }

  /** The ids of some turns that started before `time`, or are in these channels. */
  async dueForRemoval(time: number, channels: string[]): Promise<string[]> {
    const turns = this.#db.selectFrom('step_turn').select('turn').limit(BATCH_SIZE);
    const queries = [
      turns.where('started_at', '<', time),
      ...[...chunks(channels)].map((some) => turns.where('channel', 'in', some)),
    ];
    const found = await Promise.all(queries.map((query) => query.execute()));
    return found.flat().map(({ turn }) => turn);
  }
}
