// Reads files' bytes, and finds files that may be due for deletion.
import type { Db } from './engine.ts';
import { chunks } from './record-sql.ts';

const BATCH_SIZE = 200;

export class FileQueries {
  readonly #db: Db;

  constructor(db: Db) {
    this.#db = db;
  }

  async chunk(file: string, place: number): Promise<Uint8Array | undefined> {
    const query = this.#db.selectFrom('file_chunk').select('bytes').where('file', '=', file).where('place', '=', place);
    return (await query.executeTakeFirst())?.bytes;
  }

  /** The ids of some files that are due for a check of whether they are still used. */
  async due(now: number): Promise<string[]> {
    const query = this.#db.selectFrom('file').select('id').where('check_at', '<=', now).orderBy('check_at');
    return (await query.limit(BATCH_SIZE).execute()).map(({ id }) => id);
  }

  async countAttachments(file: string): Promise<number> {
    const query = this.#db.selectFrom('message_file').where('file', '=', file);
    return (await query.select((row) => row.fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
  }

  /** The ids of some messages in these channels that have an attachment. */
  async messagesIn(channels: string[]): Promise<string[]> {
    for (const some of chunks(channels)) {
      const query = this.#db.selectFrom('message_file').select('message').where('channel', 'in', some);
      const rows = await query.limit(BATCH_SIZE).execute();
      if (rows.length > 0) return rows.map(({ message }) => message);
    }
    return [];
  }
}
