// Reads turns' plans and steps.
import { type Step, stepSchema } from '../protocol/steps.ts';
import type { RecordReader } from './damage/record-reader.ts';
import { turnShape } from './damage/shapes.ts';
import type { Db } from './engine.ts';
import { chunks } from './record-sql.ts';
import type { StoredTurn } from './step-records.ts';

const BATCH_SIZE = 200;

/** It keeps the step's place, so that a page of steps is still full. */
const damagedStep = (index: number, version: number): Step => ({
  ...{ index, version, kind: 'notice', status: 'done', title: 'This step is damaged, and cannot be shown.' },
  ...{ input: '', output: '', diff: null, isCut: false, isPrivate: false },
});

export class StepQueries {
  readonly #db: Db;
  readonly #records: RecordReader;

  constructor(db: Db, records: RecordReader) {
    this.#db = db;
    this.#records = records;
  }

  /** The turns of each ask are in order, oldest first. */
  async turnsOf(asks: string[]): Promise<StoredTurn[]> {
    const turns: StoredTurn[] = [];
    for (const some of chunks(asks)) {
      const query = this.#db.selectFrom('step_turn').select(['turn as id', 'body']).where('ask', 'in', some);
      const rows = await query.orderBy('started_at').orderBy('turn').execute();
      turns.push(...rows.flatMap((row) => this.#records.uncached<StoredTurn>('step_turn', row, turnShape) ?? []));
    }
    return turns;
  }

  /** In the order in which they last changed. */
  async changedAfter(turn: string, version: number, limit: number): Promise<Step[]> {
    const query = this.#db.selectFrom('step').select(['place', 'version', 'body']).where('turn', '=', turn);
    const rows = await query.where('version', '>', version).orderBy('version').limit(limit).execute();
    return rows.map(
      ({ place, version, body }) =>
        this.#records.uncached<Step>('step', { id: `${turn}:${place}`, body }, stepSchema) ??
        damagedStep(place, version),
    );
  }

  /** The ids of some turns in these channels. */
  async turnsIn(channels: string[]): Promise<string[]> {
    const turns = this.#db.selectFrom('step_turn').select('turn').limit(BATCH_SIZE);
    const found = await Promise.all([...chunks(channels)].map((some) => turns.where('channel', 'in', some).execute()));
    return found.flat().map(({ turn }) => turn);
  }
}
