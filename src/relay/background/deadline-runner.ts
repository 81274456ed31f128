// The relay enforces every deadline itself, since the process that should have acted may be the one that is dead.
import type { Lease } from '../../ledger/presence.ts';
import type { Deadline } from '../../protocol/delivery.ts';
import type { NodeHeartbeat } from '../cluster/cluster.ts';
import { uptime } from '../cluster/uptime.ts';
import { liveLeases } from '../core/ledger-store.ts';
import type { RelayNode } from '../core/node.ts';
import type { Transaction } from '../core/transaction.ts';
import { endLease } from '../features/hosts/leases.ts';

export const TICK = 200;
const MOST_AT_ONCE = 1000;
const OF_SILENCE: Deadline['what'][] = ['stall', 'end_attempt'];

export class DeadlineRunner {
  readonly #node: RelayNode;
  /** The leases and deliveries whose deadline is in the writer's queue. */
  readonly #queued = new Set<string>();
  readonly #rounds = new Set<Promise<unknown>>();

  constructor(node: RelayNode) {
    this.#node = node;
  }

  /** Ends the leases that have run out, and meets the deliveries' deadlines. Resolves true if more is due. */
  async runDue({ now, breaks }: NodeHeartbeat): Promise<boolean> {
    const node = this.#node;
    const { lease } = node.timers;
    const isDeaf = node.disk.hasOverflowedWithin(lease);
    const silent = ({ data }: Transaction): Lease[] =>
      isDeaf ? [] : liveLeases(data).filter(({ beatAt }) => uptime(beatAt, now, breaks) >= lease);
    // Progress comes by heartbeat, so after a break a turn only seems to have stalled.
    const hasListened = !isDeaf && breaks.every(({ ended }) => now - ended >= lease);
    const [lapsed, due] = await Promise.all([
      node.store.readAsRelay((tx) => silent(tx).map(({ id }) => id)),
      node.store.queryAsRelay().deliveries.due(now, { limit: MOST_AT_ONCE, except: hasListened ? [] : OF_SILENCE }),
    ]);
    // Both are queued at once, so that on a busy relay they wait for one batch and not for two.
    const [, ticked] = await Promise.all([
      this.#commitOnce(lapsed, (tx) => silent(tx).map((it) => endLease(tx, it))),
      this.#tick(due),
    ]);
    return ticked && due.length === MOST_AT_ONCE;
  }

  /**
   * A sweep may wait long for a busy writer. Pulses go on, so that the relay is not taken for one that cannot write, and
   * what falls due in that time joins the very next batch.
   */
  async during<Result>(sweep: Promise<Result>): Promise<Result> {
    const { cluster } = this.#node;
    const timer = setInterval(() => {
      this.#track(cluster.heartbeat().then((heartbeat) => this.runDue(heartbeat)));
      this.#track(this.#tickWithoutPulse());
    }, TICK);
    return sweep.finally(() => clearInterval(timer));
  }

  /** Resolves when all that `during` began is over. */
  async idle(): Promise<void> {
    await Promise.all(this.#rounds);
  }

  #track(work: Promise<unknown>): void {
    const round: Promise<unknown> = work
      // The sweep meets the same trouble, and reports it.
      .catch((err) => this.#node.log.debug({ err }, 'cannot enforce deadlines during a sweep'))
      .finally(() => this.#rounds.delete(round));
    this.#rounds.add(round);
  }

  /** In a cluster a pulse waits for the lock too. Only silence cannot be judged without one. */
  async #tickWithoutPulse(): Promise<void> {
    const { store } = this.#node;
    await this.#tick(
      await store.queryAsRelay().deliveries.due(await store.sync(), { limit: MOST_AT_ONCE, except: OF_SILENCE }),
    );
  }

  #tick(due: string[]): Promise<boolean> {
    return this.#commitOnce(due, ({ ledger }, ids) => ids.map((id) => ledger.apply(id, { type: 'tick' })));
  }

  /** One write for all that are not queued already, so that what falls due together shares a notice. */
  async #commitOnce(due: string[], decide: (tx: Transaction, ids: string[]) => unknown): Promise<boolean> {
    const ids = due.filter((id) => !this.#queued.has(id));
    if (ids.length === 0) return false;
    for (const id of ids) this.#queued.add(id);
    try {
      await this.#node.store.writeAsRelay((tx) => decide(tx, ids));
      return true;
    } finally {
      for (const id of ids) this.#queued.delete(id);
    }
  }
}
