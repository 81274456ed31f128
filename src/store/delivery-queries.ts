// Queries on deliveries that no write needs.
import { type SelectQueryBuilder, sql } from 'kysely';
import type { Delivery, Place } from '../ledger/delivery.ts';
import { type Deadline, isPending, openStates } from '../protocol/delivery.ts';
import { idStartsWith } from './conditions.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Db } from './engine.ts';
import { chunks } from './record-sql.ts';
import { RECIPIENT_DIGITS, recipientThreadKey, recordTables } from './records.ts';
import type { Schema } from './schema.ts';

type Deliveries = SelectQueryBuilder<Schema, 'delivery', object>;

/** All that decides what happens to a new ask in one thread. */
export interface QueueFront {
  /** The agent's open asks and results. */
  length: number;
  /** Its open deliveries that are neither held nor behind others. */
  front: Delivery[];
}

/** How many deliveries wait, by channel. */
export type Queue = Map<string, number>;

/** For an agent's open deliveries. */
const IS_ASK_OR_RESULT = sql<boolean>`(asked_in is not null or sender is null)`;

/** More turns than an agent runs at once. Only an agent that is offered all its work has a longer front. */
const MAX_FRONT = 100;

async function count(query: Deliveries): Promise<number> {
  return (await query.select((row) => row.fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
}

export class DeliveryQueries {
  readonly #all: Deliveries;
  readonly #records: RecordReader;

  constructor(db: Db, records: RecordReader) {
    this.#records = records;
    this.#all = db.selectFrom('delivery');
  }

  /** The ids of the deliveries whose deadline has passed, the most overdue first. */
  async due(now: number, { limit, except }: { limit: number; except: Deadline['what'][] }): Promise<string[]> {
    const due = this.#all.select('id').where('due_at', '<=', now).orderBy('due_at').limit(limit);
    return (await (except.length > 0 ? due.where('due_for', 'not in', except) : due).execute()).map(({ id }) => id);
  }

  /** The open asks and results that have a deadline. A mention that a person has not seen yet has no deadline. */
  async pending(): Promise<Delivery[]> {
    return (await this.#read(this.#all.where('due_at', 'is not', null))).filter(isPending);
  }

  /** The oldest open deliveries that `isVisibleToRecipient` accepts. */
  visibleTo(recipient: string, limit: number): Promise<Delivery[]> {
    const visible = this.#all
      .where('open_to', '=', recipient)
      .where((row) => row.or([row('state', '<>', 'held'), row('reason', 'in', ['offline', 'delegated'])]));
    return this.#read(visible.orderBy('seq').limit(limit));
  }

  async frontOfQueue(recipient: string, thread: string): Promise<QueueFront> {
    const open = this.#all.where('open_to', '=', recipient);
    const isNear = sql`state = 'working' or open_at = ${recipientThreadKey(recipient, { thread })}`;
    const ids = open
      .select('id')
      .where(sql<boolean>`state <> 'held' and coalesce(reason, '') <> 'busy'`)
      .orderBy(sql`case when ${isNear} then 0 else 1 end`)
      .orderBy('seq')
      .limit(MAX_FRONT);
    const asksAndResults = open.where(IS_ASK_OR_RESULT);
    const [length, front] = await Promise.all([count(asksAndResults), this.#read(this.#all.where('id', 'in', ids))]);
    return { length, front };
  }

  /** The open asks to agents in one thread. */
  askedInThread({ channel, thread }: Place): Promise<Delivery[]> {
    return this.#read(this.#all.where('asked_in', '=', channel).where('open_at', 'like', `%:${thread}`));
  }

  /** The oldest open questions to a person. */
  questionsTo(person: string, limit: number): Promise<Delivery[]> {
    return this.#read(this.#all.where('question_to', '=', person).orderBy('seq').limit(limit));
  }

  /** By agent: how many of its asks and results in each channel are not being worked on. */
  async queues(agents: string[]): Promise<Map<string, Queue>> {
    const waiting = this.#all
      .select((row) => ['open_to', 'open_in', row.fn.countAll<number>().as('count')])
      .where(sql<boolean>`state <> 'working' and ${IS_ASK_OR_RESULT}`)
      .groupBy(['open_to', 'open_in']);
    const found = await Promise.all(
      Array.from(chunks(agents), (some) => waiting.where('open_to', 'in', some).execute()),
    );
    const queues = new Map<string, Queue>(agents.map((agent) => [agent, new Map()]));
    for (const { open_to: agent, open_in: key, count } of found.flat())
      if (agent && key) queues.get(agent)?.set(key.slice(RECIPIENT_DIGITS + 1), count);
    return queues;
  }

  /** The newest asks that these agents declined because of who sent them. */
  async declinedBy(agents: string[], { after, limit }: { after: number; limit: number }): Promise<Delivery[]> {
    if (agents.length === 0) return [];
    const newest = await this.#read(this.#all.where('declined_by', 'in', agents).orderBy('seq', 'desc').limit(limit));
    return newest.filter(({ since }) => since > after);
  }

  /** The first 100 deliveries whose id begins with a prefix of hex digits. */
  withIdLike(prefix: string): Promise<Delivery[]> {
    return this.#read(this.#all.where(idStartsWith('id', prefix)).orderBy('id').limit(100));
  }

  /** A sender's newest deliveries, with the open ones first. */
  async sentBy(sender: string, limit: number): Promise<{ deliveries: Delivery[]; pending: number; left: number }> {
    const theirs = this.#all.where('sender', '=', sender);
    const open = theirs.where('state', 'in', openStates);
    const [first, rest, pending, left] = await Promise.all([
      // `seq + 0` makes the planner use the index on state, instead of scanning everything that the sender ever sent.
      this.#read(open.orderBy(sql`seq + 0`, 'desc').limit(limit)),
      this.#read(theirs.where('state', 'not in', openStates).orderBy('seq', 'desc').limit(limit)),
      count(open),
      count(theirs.where('state', '=', 'failed').where('reason', '=', 'left')),
    ]);
    const distinct = new Map([...first, ...rest].map((delivery) => [delivery.id, delivery]));
    return { deliveries: [...distinct.values()].slice(0, limit), pending, left };
  }

  async #read(query: Deliveries): Promise<Delivery[]> {
    return this.#records.records(recordTables.deliveries, await query.select(['id', 'body']).execute());
  }
}
