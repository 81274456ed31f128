// Queries for unread counts. Each covers many channels or threads, and reads only the newest few rows of each.
import { type RawBuilder, sql } from 'kysely';
import type { Engine } from './engine.ts';
import { RECIPIENT_DIGITS, recipientChannelKey } from './records.ts';

export interface OpenMention {
  seq: number;
  /** Null at the top level. */
  thread: string | null;
}

export interface PostAuthor {
  seq: number;
  pubkey: string;
}

export class UnreadQueries {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** By channel, the newest top-level messages after its sequence number. */
  postsAfter(positions: Map<string, number>, limit: number): Promise<Map<string, PostAuthor[]>> {
    const { idAsText, textAsId } = this.#engine;
    const select = sql`select seq || ' ' || ${idAsText('pubkey')} as fields from event
      where channel = ${textAsId('wanted.key')} and thread = id and target is null and json is not null
        and seq > cast(wanted.value as bigint) order by seq desc limit ${sql.lit(limit)}`;
    return this.#forEach(positions, select, ([seq, pubkey = '']) => ({ seq: Number(seq), pubkey }));
  }

  /** By channel, the newest open deliveries to one recipient. */
  openMentions(recipient: string, channels: string[], limit: number): Promise<Map<string, OpenMention[]>> {
    const keys = new Map(channels.map((channel) => [channel, recipientChannelKey(recipient, { channel })]));
    const threadPart = sql`substr(open_at, ${sql.lit(RECIPIENT_DIGITS + 2)})`;
    const select = sql`select seq || ' ' || ${this.#engine.idAsText('message')} || ' ' || ${threadPart} as fields
      from delivery where open_in = wanted.value order by seq desc limit ${sql.lit(limit)}`;
    return this.#forEach(keys, select, ([seq, message, thread = '']) => ({
      seq: Number(seq),
      thread: thread === message ? null : thread,
    }));
  }

  /** By thread, the sequence number of the last reply after the given one, leaving out the relay's notices. */
  async lastReplies(positions: Map<string, number>, relay: string): Promise<Map<string, number>> {
    const select = sql`select cast(seq as text) as fields from event
      where thread = ${this.#engine.textAsId('wanted.key')} and seq > cast(wanted.value as bigint)
        and depth > 0 and target is null and json is not null and pubkey <> ${relay} order by seq desc limit 1`;
    const found = await this.#forEach(positions, select, ([seq]) => Number(seq));
    return new Map([...found].map(([thread, [seq = 0]]) => [thread, seq]));
  }

  /**
   * Runs `select` for each entry of `wanted`, in one query. SQLite has no lateral join, so the rows of each entry come
   * back as one text. Entries without rows are left out.
   */
  async #forEach<Row>(
    wanted: Map<string, string | number>,
    select: RawBuilder<unknown>,
    parse: (fields: string[]) => Row,
  ): Promise<Map<string, Row[]>> {
    if (wanted.size === 0) return new Map();
    const { name, reader } = this.#engine;
    const json = JSON.stringify(Object.fromEntries(wanted));
    const entries = name === 'sqlite' ? sql`json_each(${json})` : sql`json_each_text(${json}::json)`;
    const { rows } = await sql<{ key: string; found: string | null }>`
      select wanted.key, (select string_agg(fields, ',') from (${select}) as newest) as found
      from ${entries} as wanted`.execute(reader);
    return new Map(
      rows.flatMap(({ key, found }) => (found ? [[key, found.split(',').map((row) => parse(row.split(' ')))]] : [])),
    );
  }
}
