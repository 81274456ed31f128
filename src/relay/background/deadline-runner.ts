// The relay enforces every deadline itself, because the process that should have acted may have died.
import type { Lease } from '../../ledger/presence.ts';
import type { Deadline } from '../../protocol/delivery.ts';
import type { NodeHeartbeat } from '../cluster/cluster.ts';
import { uptime } from '../cluster/uptime.ts';
import { liveLeases } from '../core/ledger-store.ts';
import type { RelayNode } from '../core/node.ts';
import type { Transaction } from '../core/transaction.ts';
import { endLease } from '../features/hosts/leases.ts';

export const TICK_MS = 200;
const MAX_BATCH_SIZE = 1000;
/** The deadlines that pass because a host has reported no progress. */
const SILENCE_DEADLINES: Deadline['what'][] = ['stall', 'end_attempt'];

export class DeadlineRunner {
  readonly #node: RelayNode;
  /** The ids of the leases and deliveries whose deadline is already in the writer's queue. */
  readonly #queued = new Set<string>();
  readonly #inFlight = new Set<Promise<unknown>>();

  constructor(node: RelayNode) {
    this.#node = node;
  }

  /** Ends expired leases and applies the deliveries' deadlines. Resolves to true if more are due. */
  async runDue({ now, breaks }: NodeHeartbeat): Promise<boolean> {
    const node = this.#node;
    const { lease } = node.timers;
    const wasDiskFull = node.disk.wasFullWithin(lease);
    const findExpiredLeases = ({ data }: Transaction): Lease[] =>
      wasDiskFull ? [] : liveLeases(data).filter(({ beatAt }) => uptime(beatAt, now, breaks) >= lease);
    // Progress arrives in heartbeats, so just after an outage a turn may only seem to have stalled.
    const canJudgeSilence = !wasDiskFull && breaks.every(({ ended }) => now - ended >= lease);
    const [expired, due] = await Promise.all([
      node.store.readAsRelay((tx) => findExpiredLeases(tx).map(({ id }) => id)),
      node.store
        .queryAsRelay()
        .deliveries.due(now, { limit: MAX_BATCH_SIZE, except: canJudgeSilence ? [] : SILENCE_DEADLINES }),
    ]);
    // Both writes are queued together, so that on a busy relay they wait for one batch instead of two.
    const [, ticked] = await Promise.all([
      this.#writeOnce(expired, (tx) => findExpiredLeases(tx).map((it) => endLease(tx, it))),
      this.#tick(due),
    ]);
    return ticked && due.length === MAX_BATCH_SIZE;
  }

  /**
   * Keeps enforcing deadlines while a sweep waits for a busy writer. The node's heartbeats continue, so that the wait
   * is not mistaken for an outage, and whatever becomes due meanwhile joins the next batch.
   */
  async runDuring<Result>(sweep: Promise<Result>): Promise<Result> {
    const { cluster } = this.#node;
    const timer = setInterval(() => {
      this.#track(cluster.heartbeat().then((heartbeat) => this.runDue(heartbeat)));
      this.#track(this.#tickWithoutHeartbeat());
    }, TICK_MS);
    return sweep.finally(() => clearInterval(timer));
  }

  /** Resolves when all the work that `runDuring` started has finished. */
  async idle(): Promise<void> {
    await Promise.all(this.#inFlight);
  }

  #track(work: Promise<unknown>): void {
    const tracked: Promise<unknown> = work
      // The sweep hits the same error and reports it.
      .catch((err) => this.#node.log.debug({ err }, 'cannot enforce deadlines during a sweep'))
      .finally(() => this.#inFlight.delete(tracked));
    this.#inFlight.add(tracked);
  }

  /** In a cluster the node's heartbeat also waits for the lock. Only the silence deadlines need that heartbeat. */
  async #tickWithoutHeartbeat(): Promise<void> {
    const { store } = this.#node;
    await this.#tick(
      await store
        .queryAsRelay()
        .deliveries.due(await store.sync(), { limit: MAX_BATCH_SIZE, except: SILENCE_DEADLINES }),
    );
  }

  #tick(due: string[]): Promise<boolean> {
    return this.#writeOnce(due, ({ ledger }, ids) => ids.map((id) => ledger.apply(id, { type: 'tick' })));
  }

  /** Uses one write for all ids that are not queued yet, so that deadlines which are due together share a notice. */
  async #writeOnce(due: string[], apply: (tx: Transaction, ids: string[]) => unknown): Promise<boolean> {
    const ids = due.filter((id) => !this.#queued.has(id));
    if (ids.length === 0) return false;
    for (const id of ids) this.#queued.add(id);
    try {
      await this.#node.store.writeAsRelay((tx) => apply(tx, ids));
      return true;
    } finally {
      for (const id of ids) this.#queued.delete(id);
    }
  }
}
