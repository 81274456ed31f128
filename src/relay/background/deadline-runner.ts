// The relay enforces every deadline itself, because the process that should have acted may have died.
import { DAMAGED } from '../../ledger/inputs.ts';
import type { Lease } from '../../ledger/presence.ts';
import type { Deadline } from '../../protocol/delivery.ts';
import type { NodeHeartbeat } from '../cluster/cluster.ts';
import { uptime } from '../cluster/uptime.ts';
import { recordDamage } from '../core/damage.ts';
import type { ItemHandler } from '../core/item-writer.ts';
import { liveLeases } from '../core/ledger-store.ts';
import { TICK_MS } from '../core/loops.ts';
import type { RelayNode } from '../core/node.ts';
import type { Transaction } from '../core/transaction.ts';
import { endLease } from '../features/hosts/leases.ts';

const MAX_BATCH_SIZE = 1000;
/** The deadlines that pass because a host has reported no progress. */
const SILENCE_DEADLINES: Deadline['what'][] = ['stall', 'end_attempt'];

const TICK: ItemHandler<boolean> = {
  type: 'delivery',
  apply: ({ ledger }, id) => ledger.store.get(id) !== ledger.apply(id, { type: 'tick' }),
  giveUp(tx, id) {
    const body = JSON.stringify(tx.ledger.store.get(id) ?? null);
    tx.ledger.apply(id, DAMAGED);
    recordDamage(tx, {
      table: 'delivery',
      key: id,
      problem: 'its deadline cannot be applied',
      outcome: 'failed',
      body,
    });
  },
};

export class DeadlineRunner {
  readonly #node: RelayNode;
  /** The ids of the leases and deliveries whose deadline is already in the writer's queue. */
  readonly #queued = new Set<string>();
  readonly #inFlight = new Set<Promise<unknown>>();

  constructor(node: RelayNode) {
    this.#node = node;
  }

  /** Ends expired leases and applies the deliveries' deadlines. Resolves to true if more are due. */
  run(): Promise<boolean> {
    const { cluster } = this.#node;
    const runOnce = async (): Promise<boolean> => this.#runDue(await cluster.heartbeat());
    // While this waits for a busy writer the node's heartbeats continue, so that the wait is not mistaken for an
    // outage, and whatever becomes due meanwhile joins the next batch.
    const timer = setInterval(() => {
      this.#track(runOnce());
      this.#track(this.#tickWithoutHeartbeat());
    }, TICK_MS);
    return runOnce().finally(() => clearInterval(timer));
  }

  async #runDue({ now, breaks }: NodeHeartbeat): Promise<boolean> {
    const node = this.#node;
    const { lease } = node.timers;
    const wasDiskFull = node.disk.wasFullWithin(lease);
    // The clock may have been set back since the heartbeat, and the leases with it.
    const findExpiredLeases = (tx: Transaction): Lease[] =>
      wasDiskFull
        ? []
        : liveLeases(tx.data).filter(({ beatAt }) => uptime(beatAt, Math.min(now, tx.now), breaks) >= lease);
    const endIfExpired = (tx: Transaction, id: string): boolean => {
      const found = findExpiredLeases(tx).find((it) => it.id === id);
      if (found) endLease(tx, found);
      return found !== undefined;
    };
    // Progress arrives in heartbeats, so just after an outage a turn may only seem to have stalled.
    const canJudgeSilence = !wasDiskFull && breaks.every(({ ended }) => now - ended >= lease);
    const [expired, due] = await Promise.all([
      node.store.readAsRelay((tx) => findExpiredLeases(tx).map(({ id }) => id)),
      this.#findDue(now, canJudgeSilence ? [] : SILENCE_DEADLINES),
    ]);
    // Both writes are queued together, so that on a busy relay they wait for one batch instead of two.
    const [, ticked] = await Promise.all([
      this.#writeOnce(expired, { type: 'lease', apply: endIfExpired }),
      this.#tick(due),
    ]);
    return ticked && due.length >= MAX_BATCH_SIZE;
  }

  /** Resolves when all the work that `run` started has finished. */
  async idle(): Promise<void> {
    await Promise.all(this.#inFlight);
  }

  #track(work: Promise<unknown>): void {
    const tracked: Promise<unknown> = work
      // The run that is waiting hits the same error and reports it.
      .catch((err) => this.#node.log.debug({ err }, 'cannot enforce deadlines while waiting for the writer'))
      .finally(() => this.#inFlight.delete(tracked));
    this.#inFlight.add(tracked);
  }

  /** In a cluster the node's heartbeat also waits for the lock. Only the silence deadlines need that heartbeat. */
  async #tickWithoutHeartbeat(): Promise<void> {
    await this.#tick(await this.#findDue(await this.#node.store.sync(), SILENCE_DEADLINES));
  }

  #findDue(now: number, except: Deadline['what'][]): Promise<string[]> {
    const { store, items } = this.#node;
    return store.queryAsRelay().deliveries.due(now, { limit: MAX_BATCH_SIZE + items.failing().length, except });
  }

  #tick(due: string[]): Promise<boolean> {
    return this.#writeOnce(due, TICK);
  }

  /**
   * Uses one write for all ids that are not queued yet, so that deadlines which are due together share a notice.
   * Resolves to true if that changed anything.
   */
  async #writeOnce(due: string[], handler: ItemHandler<boolean>): Promise<boolean> {
    const ids = due.filter((id) => !this.#queued.has(id));
    for (const id of ids) this.#queued.add(id);
    try {
      return (await this.#node.items.writeAll(ids, handler)).includes(true);
    } finally {
      for (const id of ids) this.#queued.delete(id);
    }
  }
}
