// One client's subscription, and the events that are sent to it.
import { LRUCache } from 'lru-cache';
import { filterCoversChannel } from '../../policy/read.ts';
import type { Directory } from '../../protocol/directory.ts';
import type { NostrEvent } from '../../protocol/event.ts';
import { type Filter, matchesFilter, type ScopedEvent } from '../../protocol/filter.ts';
import { Kind } from '../../protocol/kinds.ts';
import { limits } from '../../protocol/limits.ts';
import { countFilterValues } from '../core/read-events.ts';
import type { Connection } from './connection.ts';

/** An event on its way to many sockets, with the end of its frame encoded once for all of them. */
export class OutgoingEvent {
  readonly event: NostrEvent;
  readonly #seq: number | undefined;
  #plain: Buffer | undefined;
  #numbered: Buffer | undefined;

  constructor({ event, seq }: ScopedEvent & { seq?: number }) {
    this.event = event;
    this.#seq = seq;
  }

  frameSuffix(isNumbered: boolean): Buffer {
    if (isNumbered && this.#seq !== undefined) {
      this.#numbered ??= Buffer.from(`${JSON.stringify(this.event)},{"seq":${this.#seq}}]`);
      return this.#numbered;
    }
    this.#plain ??= Buffer.from(`${JSON.stringify(this.event)}]`);
    return this.#plain;
  }
}

const matchesMessages = ({ kinds }: Filter): boolean => kinds === undefined || kinds.includes(Kind.message);

/** One REQ. */
export class Subscription {
  readonly id: string;
  readonly filters: Filter[];
  readonly connection: Connection;
  readonly reader: string;
  /** Whether the REQ used `after_seq`, in which case its frames include sequence numbers. */
  readonly numbered: boolean;
  /** For an outside agent that listens for messages: the ids of the messages that it has been sent. */
  readonly sent: LRUCache<string, true> | undefined;
  /** How many values the filters have in total. */
  readonly values: number;
  readonly #prefix: Buffer;
  /** Live events that arrived while the history was still being read. */
  #buffered: OutgoingEvent[] | null = null;
  #bufferedBytes = 0;

  constructor(
    id: string,
    filters: Filter[],
    connection: Connection,
    reader: { pubkey: string; isOutsideAgent: boolean },
  ) {
    this.id = id;
    this.filters = filters;
    this.values = countFilterValues(filters);
    this.connection = connection;
    this.reader = reader.pubkey;
    this.numbered = filters.some(({ afterSeq }) => afterSeq !== undefined);
    const listens =
      reader.isOutsideAgent &&
      filters.some((filter) => matchesMessages(filter) && !filter.ids && filter.search === undefined);
    this.sent = listens ? new LRUCache({ maxSize: 2 * limits.eventsPerFilter, sizeCalculation: () => 1 }) : undefined;
    this.#prefix = Buffer.from(`["EVENT",${JSON.stringify(id)},`);
  }

  get isOpen(): boolean {
    return this.connection.isOpen && this.connection.subscriptions.get(this.id) === this;
  }

  /** Whether the history has been sent. */
  get isLive(): boolean {
    return this.#buffered === null;
  }

  /** The filters by which an outside agent asks for its own mentions. */
  get mentionFilters(): Filter[] {
    return this.sent
      ? this.filters.filter((filter) => matchesMessages(filter) && filter.tags.p?.includes(this.reader))
      : [];
  }

  /** Whether the client learns of edits. A numbered subscription is from Wilco's own client, which fetches them. */
  get readsEdits(): boolean {
    return this.numbered || this.mentionFilters.some(({ kinds }) => kinds?.includes(Kind.edit) ?? true);
  }

  /** The channels that the filters are limited to, or null if any channel could match. */
  get channels(): string[] | null {
    return this.filters.every(({ tags }) => tags.h) ? this.filters.flatMap(({ tags }) => tags.h ?? []) : null;
  }

  accepts(directory: Directory, placed: ScopedEvent): boolean {
    const channel = placed.channel === null || placed.audience !== null ? undefined : directory.channel(placed.channel);
    return this.filters.some(
      (filter) =>
        matchesFilter(filter, placed) && (!channel || filterCoversChannel(directory, filter, channel, this.reader)),
    );
  }

  send(outgoing: OutgoingEvent): void {
    if (outgoing.event.kind === Kind.message) this.sent?.set(outgoing.event.id, true);
    this.connection.sendParts(this.#prefix, outgoing.frameSuffix(this.numbered));
  }

  sendLive(live: OutgoingEvent): void {
    if (!this.#buffered) {
      this.send(live);
      return;
    }
    if (!this.connection.isOpen) return;
    const { length } = live.frameSuffix(this.numbered);
    this.#buffered.push(live);
    this.#bufferedBytes += length;
    this.connection.hold(length);
  }

  bufferLive(): void {
    this.#buffered = [];
  }

  flushLive(): void {
    for (const live of this.#buffered ?? []) if (!this.sent?.has(live.event.id)) this.send(live);
    this.stopBuffering();
  }

  stopBuffering(): void {
    this.connection.release(this.#bufferedBytes);
    this.#bufferedBytes = 0;
    this.#buffered = null;
  }
}
