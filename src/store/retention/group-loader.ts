// Loads what is stored for some threads, and for all the threads that their work is linked to.
import { sql } from 'kysely';
import type { Delivery } from '../../ledger/delivery.ts';
import {
  type EventOutline,
  linkedSets,
  mergeGroups,
  type StoredMessage,
  type ThreadGroup,
} from '../../ledger/retention/threads.ts';
import { readMessageTags } from '../../protocol/message-tags.ts';
import type { RecordReader } from '../damage/record-reader.ts';
import type { Db } from '../engine.ts';
import { chunks } from '../record-sql.ts';
import { type RecordTable, recordTables } from '../records.ts';
import type { RecordRow } from '../schema.ts';

/** A thread, and the id of a message or a delivery that it is linked to. */
type Link = [thread: string, id: string];

/** One query at a time, so that other reads get their turn in between. */
async function inChunks<Row>(
  ids: Iterable<string>,
  select: (ids: string[]) => { execute(): Promise<Row[]> },
): Promise<Row[]> {
  const pages: Row[][] = [];
  for (const some of chunks([...new Set(ids)])) pages.push(await select(some).execute());
  return pages.flat();
}

export class GroupLoader {
  readonly #db: Db;
  readonly #records: RecordReader;
  /** By thread. Each has that thread alone. */
  readonly #threads = new Map<string, ThreadGroup>();
  /** By the id of each loaded event, delivery and revision. */
  readonly #owners = new Map<string, ThreadGroup>();
  /** By the id of each loaded event: the message that it is or hangs on. */
  readonly #messages = new Map<string, StoredMessage>();

  constructor(db: Db, records: RecordReader) {
    this.#db = db;
    this.#records = records;
  }

  async load(threads: string[]): Promise<ThreadGroup[]> {
    let links: Link[] = [];
    for (let wanted = threads; wanted.length > 0; ) {
      for (const id of wanted) this.#threads.set(id, { ...mergeGroups([]), threads: [id] });
      const messages = await this.#loadEvents(wanted);
      const deliveries = await this.#loadDeliveries(messages);
      const revisions = await this.#loadTasks(wanted);
      await this.#loadFiles([...messages, ...revisions]);
      await this.#loadTurns(messages);
      const found = await this.#findLinks(wanted, messages, deliveries);
      links = links.concat(found);
      wanted = [...new Set(found.map(([, thread]) => thread))].filter((thread) => !this.#threads.has(thread));
    }
    return linkedSets(this.#threads.keys(), links).map((set) =>
      mergeGroups(set.flatMap((thread) => this.#threads.get(thread) ?? [])),
    );
  }

  /** Resolves to the ids of the messages and their later parts. */
  async #loadEvents(threads: string[]): Promise<string[]> {
    const bytes = sql<number>`coalesce(octet_length(json), octet_length(packed), 0)`.as('bytes');
    const outlines = this.#db
      .selectFrom('event')
      .select(['id', 'kind', 'thread', 'target', 'stored_at as storedAt', bytes]);
    const messages: string[] = [];
    let added = await inChunks(threads, (some) => outlines.where('thread', 'in', some));
    for (added = added.filter(({ target }) => target === null); added.length > 0; ) {
      for (const event of added) {
        this.#addEvent(event);
        if (event.thread !== null) messages.push(event.id);
      }
      const ids = added.map(({ id }) => id);
      added = await inChunks(ids, (some) => outlines.where('target', 'in', some));
    }
    return messages;
  }

  #addEvent(event: EventOutline): void {
    const { id, thread, target, storedAt } = event;
    const owner = target === null ? this.#threads.get(thread ?? id) : this.#owners.get(target);
    const parent = target === null ? undefined : this.#messages.get(target);
    const message = parent ?? { id, isRoot: id === thread, storedAt, events: [], deliveries: [], bytes: 0 };
    if (!owner) return;
    if (!parent) owner.messages.push(message);
    message.events.push(event);
    message.bytes += event.bytes;
    this.#owners.set(id, owner);
    this.#messages.set(id, message);
  }

  async #loadDeliveries(messages: string[]): Promise<Delivery[]> {
    const rows = await inChunks(messages, (some) =>
      this.#db.selectFrom('delivery').selectAll().where('message', 'in', some),
    );
    return rows.flatMap((row) => {
      const [owner, message] = [this.#owners.get(row.message), this.#messages.get(row.message)];
      if (!owner || !message) return [];
      const read = this.#read(owner, recordTables.deliveries, row);
      message.deliveries.push(...read);
      message.bytes += row.body.length;
      return read;
    });
  }

  /** Resolves to the ids of the revisions. */
  async #loadTasks(threads: string[]): Promise<string[]> {
    const db = this.#db;
    const tasks = await inChunks(threads, (some) => db.selectFrom('task').selectAll().where('id', 'in', some));
    const branches = await inChunks(threads, (some) =>
      db.selectFrom('task_branch').selectAll().where('task', 'in', some),
    );
    const revisions = await inChunks(threads, (some) =>
      db.selectFrom('revision').selectAll().where('task', 'in', some),
    );
    for (const row of tasks) {
      const owner = this.#threads.get(row.id);
      owner?.tasks.push(...this.#read(owner, recordTables.tasks, row));
    }
    for (const row of branches) {
      const owner = this.#threads.get(row.task);
      owner?.branches.push(...this.#read(owner, recordTables.taskBranches, row));
    }
    for (const row of revisions) {
      const owner = this.#threads.get(row.task);
      owner?.revisions.push(...this.#read(owner, recordTables.revisions, row));
    }
    return revisions.map(({ id }) => id);
  }

  async #loadFiles(holders: string[]): Promise<void> {
    const references = sql<number>`(select count(*) from message_file as other where other.file = file.id)`;
    const files = this.#db
      .selectFrom('message_file')
      .innerJoin('file', 'file.id', 'message_file.file')
      .select(['message_file.message as holder', 'file.id', 'file.body', references.as('references')]);
    for (const row of await inChunks(holders, (some) => files.where('message_file.message', 'in', some))) {
      const { holder, id: file, references } = row;
      const [stored] = this.#records.records(recordTables.files, [row]);
      this.#owners.get(holder)?.files.push({ holder, file, references, bytes: stored?.size ?? 0 });
    }
  }

  async #loadTurns(messages: string[]): Promise<void> {
    const bytes = sql<number>`octet_length(step_turn.body) +
      (select coalesce(sum(octet_length(step.body)), 0) from step where step.turn = step_turn.turn)`;
    const turns = this.#db
      .selectFrom('step_turn')
      .select(['message', 'turn as id', 'started_at as startedAt', bytes.as('bytes')]);
    for (const { message, ...turn } of await inChunks(messages, (some) => turns.where('message', 'in', some)))
      this.#owners.get(message)?.turns.push(turn);
  }

  /** Follows each delivery to its task, its session, its answer, its cause and what it has caused. */
  async #findLinks(threads: string[], messages: string[], deliveries: Delivery[]): Promise<Link[]> {
    const from = (own: string, ...others: Array<string | null>): Link[] => {
      const thread = this.#owners.get(own)?.threads[0];
      return others.flatMap((id): Link[] => (thread && id && id !== thread ? [[thread, id]] : []));
    };
    const messagesOf = this.#db.selectFrom('delivery').select(['id', 'message', 'cause']);
    const ids = deliveries.map(({ id }) => id);
    const caused = await inChunks(ids, (some) => messagesOf.where('cause', 'in', some));
    const toDeliveries = [
      ...deliveries.flatMap(({ id, cause }) => from(id, cause)),
      ...(await this.#findAnswerRoots(threads)),
    ];
    const toMessages = [
      // A later part may be in another thread than its first part.
      ...messages.flatMap((id) => (this.#messages.get(id)?.id === id ? [] : from(id, id))),
      ...deliveries.flatMap((it) => from(it.id, it.task, it.thread, it.session.thread, it.answer)),
      ...caused.flatMap(({ cause, message }) => from(cause ?? '', message)),
      ...(await follow(toDeliveries, (some) => messagesOf.select('message as next').where('id', 'in', some))),
    ];
    const threadsOf = this.#db.selectFrom('event').select(['id', 'thread as next']);
    return follow(toMessages, (some) => threadsOf.where('id', 'in', some));
  }

  /** An answer that was moved to a Solo chat begins a thread there, and only its tag leads back to the ask. */
  async #findAnswerRoots(threads: string[]): Promise<Link[]> {
    const rows = await inChunks(threads, (some) => this.#db.selectFrom('event').selectAll().where('id', 'in', some));
    return this.#records.entries(rows).flatMap(({ event }): Link[] => {
      const { answers } = readMessageTags(event);
      return answers !== undefined && /^[0-9a-f]{64}$/.test(answers) ? [[event.id, answers]] : [];
    });
  }

  #read<Row>(owner: ThreadGroup, table: Pick<RecordTable<Row, string>, 'name' | 'key'>, row: RecordRow): Row[] {
    const read = this.#records.records(table, [row]);
    owner.isDamaged ||= read.length === 0;
    this.#owners.set(row.id, owner);
    return read;
  }
}

/** Moves the far end of each link one step on, and drops the links that lead nowhere. */
async function follow(
  links: Link[],
  select: (ids: string[]) => { execute(): Promise<Array<{ id: string; next: string | null }>> },
): Promise<Link[]> {
  const rows = await inChunks(
    links.map(([, id]) => id),
    select,
  );
  const nextOf = new Map(rows.map(({ id, next }) => [id, next]));
  return links.flatMap(([thread, id]): Link[] => {
    const next = nextOf.get(id);
    return next ? [[thread, next]] : [];
  });
}
