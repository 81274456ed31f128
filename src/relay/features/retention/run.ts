// One run of retention. It keeps no place in the database: after a crash, the next run finds what is left.
import { isDeepStrictEqual } from 'node:util';
import { batchesOf, isLastSlice, type Slice } from '../../../ledger/retention/batches.ts';
import { RemovalCounter } from '../../../ledger/retention/counter.ts';
import type { Plan } from '../../../ledger/retention/plan.ts';
import { pauseOf, type Retention } from '../../../ledger/retention/setting.ts';
import type { ThreadGroup } from '../../../ledger/retention/threads.ts';
import type { Ages, Tally } from '../../../protocol/retention.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { Placing } from '../../../store/retention/retention-queries.ts';
import type { Statement } from '../../../store/statements.ts';
import type { RelayNode } from '../../core/node.ts';
import { retentionOf } from '../../core/retention.ts';
import type { Transaction } from '../../core/transaction.ts';
import { applyRemoval } from './remove.ts';
import { type PlannedPage, scanThreads } from './scan.ts';

/** Whether anything has happened in the threads since they were read. Any new work adds an event or changes a task. */
function hasChanged({ data }: Transaction, { messages, tasks }: ThreadGroup, laterEvents: Statement): boolean {
  const inThisBatch = [...data.events.changed.keys()].flatMap((id) => data.events.get(id) ?? []);
  const touched = new Set(
    [...data.select<Placing>(laterEvents), ...inThisBatch].flatMap((it) => [it.thread, it.target]),
  );
  return (
    messages.some(({ events }) => events.some(({ id }) => touched.has(id))) ||
    tasks.some(({ id, updatedAt }) => (data.tasks.get(id)?.updatedAt ?? updatedAt) !== updatedAt)
  );
}

function markAsBeingDeleted(tx: Transaction, threads: string[], isMarked: boolean): void {
  const { deleting: before = [], ...retention } = retentionOf(tx);
  const deleting = [...before.filter((thread) => !threads.includes(thread)), ...(isMarked ? threads : [])];
  if (!isDeepStrictEqual(deleting, before)) tx.data.retention.put({ ...retention, deleting });
}

export class RetentionRun {
  readonly #node: RelayNode;
  readonly #days: Ages;
  readonly #startedAt: number;
  readonly #counter = new RemovalCounter();
  readonly #steps = this.#work();

  constructor(node: RelayNode, days: Ages, now: number) {
    this.#node = node;
    this.#days = days;
    this.#startedAt = now;
  }

  get deleted(): Tally {
    return this.#counter.tally;
  }

  /** False once an admin has changed the setting, or the clock has jumped in either direction. */
  isValid(retention: Retention, now: number): boolean {
    const isSameSetting = retention.state === 'running' && isDeepStrictEqual(retention.days, this.#days);
    return isSameSetting && now > this.#startedAt - MINUTE && pauseOf(retention, now) === null;
  }

  /** Reads one page or writes one batch. Resolves to true if there is more. */
  async step(): Promise<boolean> {
    return !(await this.#steps.next()).done;
  }

  async *#work(): AsyncGenerator<void> {
    for await (const page of scanThreads(this.#node.store, this.#days, this.#startedAt)) {
      yield* this.#carryOut(page);
      yield;
    }
    if (this.#days.messages === null) return;
    yield* this.#removeLeftovers('read_position', ({ data }, id) => data.readPositions.remove(id));
    yield* this.#removeLeftovers('rotation', ({ data }, id) => data.rotations.remove(id));
  }

  /** Once a slice is not written, the rest of its plan is left to the next run. */
  async *#carryOut({ plans, head }: PlannedPage): AsyncGenerator<void> {
    const laterEvents = this.#node.store.queryAsRelay().retention.eventsAfter(head);
    const abandoned = new Set<Plan>();
    for (const batch of batchesOf(plans)) {
      const writes = batch.map(async (slice) => {
        if (abandoned.has(slice.plan) || !(await this.#write(slice, laterEvents))) abandoned.add(slice.plan);
        else for (const removal of slice.removals) this.#counter.add(removal);
      });
      await Promise.all(writes);
      yield;
    }
  }

  async #write(slice: Slice, laterEvents: Statement): Promise<boolean> {
    const { group, isWhole } = slice.plan;
    const [isWritten = false] = await this.#node.items.writeEach(group.threads.slice(0, 1), {
      type: 'old thread',
      apply: (tx) => {
        if (!this.isValid(retentionOf(tx), tx.now)) return false;
        const isUnchanged = !hasChanged(tx, group, laterEvents);
        if (isUnchanged) for (const removal of slice.removals) applyRemoval(tx.data, removal);
        markAsBeingDeleted(tx, group.threads, isUnchanged && isWhole && !isLastSlice(slice));
        return isUnchanged;
      },
    });
    return isWritten;
  }

  async *#removeLeftovers(
    table: 'read_position' | 'rotation',
    apply: (tx: Transaction, id: string) => void,
  ): AsyncGenerator<void> {
    const { store, items } = this.#node;
    for await (const ids of store.queryAsRelay().retention.leftovers(table)) {
      await items.writeAll(ids, { type: table, apply });
      yield;
    }
  }
}
