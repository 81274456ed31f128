// What has happened in a run: what the database says, read with SQL, and what the clients received.
import { pino } from 'pino';
import type { Delivery } from '../../../src/ledger/delivery.ts';
import { isOpen, type Receipt } from '../../../src/protocol/delivery.ts';
import { tagValue } from '../../../src/protocol/event.ts';
import { shortId } from '../../../src/protocol/explain.ts';
import { Kind } from '../../../src/protocol/kinds.ts';
import { type LogEntry, toEntry } from '../../../src/store/log-entry.ts';
import { bodyText } from '../../../src/store/packing.ts';
import type { Disk } from '../platform/disk.ts';
import type { Timeline } from '../platform/timeline.ts';
import { agents, nameOf } from './fixtures.ts';

export type StoredDelivery = Delivery & { dueAt: number | null };
type Numbered = Receipt & { seq: number };

export const formatDelivery = ({ id, purpose, to, state, reason }: Delivery) =>
  `${purpose} ${shortId(id)} for ${nameOf(to)} (${state}${reason ? `: ${reason}` : ''})`;

/** What happened in one step. */
export class StepChanges {
  readonly messages: LogEntry[] = [];
  readonly receipts: Numbered[] = [];
  readonly deliveries: StoredDelivery[] = [];
  /** Messages that the relay said it had taken, with the agents that each mentions. */
  readonly accepted: Array<{ id: string; text: string; mentions: string[] }> = [];
  /** Sequence numbers that bo's subscription was given. */
  readonly followed: number[] = [];
  /** What the gate should have refused, and did not. */
  readonly forbiddenActions: string[] = [];
  /** Final messages that a host has taken out of its outbox. */
  readonly discarded: Array<{ delivery: string; attempt: number; text: string }> = [];
  /** The bodies of the relay's refusals. */
  readonly refusals: string[] = [];
  /** Errors that nothing caught, or that the relay could only log. */
  readonly errors: string[] = [];
}

export class History {
  readonly trace: string[] = [];
  /** The kinds of thing that have occurred. */
  readonly occurred = new Set<string>();
  changes = new StepChanges();
  readonly messages: LogEntry[] = [];
  readonly deleted = new Set<string>();
  readonly receipts: Numbered[] = [];
  readonly deliveries = new Map<string, StoredDelivery>();
  /** The open deliveries for agents. */
  waiting: StoredDelivery[] = [];
  readonly followed: number[] = [];
  readonly #timeline: Timeline;
  readonly #disk: Disk;

  constructor(timeline: Timeline, disk: Disk) {
    this.#timeline = timeline;
    this.#disk = disk;
  }

  recordRefusal(refusal: string) {
    this.changes.refusals.push(refusal);
  }

  note(what: string, detail = '') {
    this.occurred.add(what);
    this.trace.push(`${(this.#timeline.elapsed / 1000).toFixed(3).padStart(7)}  ${what.padEnd(28)} ${detail}`);
  }

  logger(name: string, onError?: (line: string) => void) {
    const write = (line: string) => {
      const { level, msg, err } = JSON.parse(line);
      const text = `${name}: ${msg} ${err?.message ?? ''}`;
      this.note('logged', text);
      if (level >= pino.levels.values.error) onError?.(text);
    };
    return pino({ level: 'warn' }, { write });
  }

  /** Adds the last step's changes to the history. */
  catchUp() {
    const disk = this.#disk;
    this.followed.push(...this.changes.followed);
    if (disk.written.size === 0) return;
    const written = disk.takeWritten();
    for (const row of written.event) this.#add(toEntry(row));
    for (const row of written.delivery) {
      const delivery = { ...JSON.parse(bodyText('delivery', row)), dueAt: row.due_at };
      this.deliveries.set(delivery.id, delivery);
      this.changes.deliveries.push(delivery);
    }
    this.waiting = [...this.deliveries.values()].filter(({ state, to }) => isOpen(state) && nameOf(to) in agents);
  }

  #add(entry: LogEntry) {
    const { event, seq, target } = entry;
    if (event.kind === Kind.deletion) this.deleted.add(target);
    if (event.kind === Kind.receipt) {
      const receipt = { ...JSON.parse(event.content), seq };
      const { id, purpose, to, state, reason, attempt } = receipt;
      for (const { receipts } of [this, this.changes]) receipts.push(receipt);
      this.note(
        reason ? `${state}: ${reason}` : state,
        `#${seq} ${purpose} ${shortId(id)} for ${to}, attempt ${attempt}`,
      );
    }
    if (event.kind === Kind.message) {
      const notice = tagValue(event, 'notice');
      for (const { messages } of [this, this.changes]) messages.push(entry);
      this.note(notice ? `notice: ${notice}` : 'message', `#${seq} ${nameOf(event.pubkey)}: ${event.content}`);
    }
  }
}
