// Prometheus metrics: counts and times. A label is always a fixed value, never a name, a key or a message's text.
import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { DeliveryChange } from '../../ledger/notices.ts';
import { openStates } from '../../protocol/delivery.ts';
import { SECOND } from '../../protocol/time.ts';
import { DAMAGE_REPORTED_MS } from '../core/damage.ts';
import { liveLeases } from '../core/ledger-store.ts';
import type { RelayNode } from '../core/node.ts';

export class Metrics {
  readonly #registry = new Registry();
  readonly #open = this.#gauge('deliveries_open', 'Asks and results that are open.', ['state', 'reason']);
  readonly #oldest = this.#gauge('oldest_open_delivery_age_seconds', 'The age of the oldest open ask or result, or 0.');
  readonly #escalated = this.#gauge('deliveries_escalated', 'Open asks and results that have been escalated as stuck.');
  readonly #hosts = this.#gauge('hosts_online', 'Hosts that hold a lease.');
  readonly #sockets = this.#gauge('connections', 'Open sockets on this node.');
  readonly #diskShort = this.#gauge('disk_short', '1 while messages are refused for lack of disk space.');
  readonly #stalled = this.#gauge('loop_stalled', '1 while a background loop of this node makes no progress.', [
    'loop',
  ]);
  readonly #failing = this.#gauge('items_failing', 'Items on which a background loop of this node keeps failing.');
  readonly #damaged = this.#gauge('damaged_records', 'Stored records that were found damaged in the last week.');
  readonly #answers = this.#histogram(
    'time_to_answer_seconds',
    "From an ask to an agent's answer, for the answers that this node stored.",
    [0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, 21_600, 86_400],
  );
  readonly #commits = this.#histogram(
    'commit_seconds',
    'How long a batch of writes took on this node, from asking for the lock to the end of its commit.',
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
  );

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  recordCommit(ms: number): void {
    this.#commits.observe(ms / SECOND);
  }

  recordChanges(changes: DeliveryChange[]): void {
    for (const { delivery } of changes) {
      const { state, recipientType, since, createdAt } = delivery;
      if (state === 'answered' && recipientType !== 'person') this.#answers.observe((since - createdAt) / SECOND);
    }
  }

  async render({ store, disk, loops, items }: RelayNode, connections: number): Promise<string> {
    const [now, open, leases, damaged] = await Promise.all([
      store.sync(),
      store.queryAsRelay().deliveries.pending(),
      store.readAsRelay(({ data }) => liveLeases(data)),
      store.queryAsRelay().damage.countSince(store.now() - DAMAGE_REPORTED_MS),
    ]);
    this.#open.reset();
    // Makes a sum over a state 0 instead of absent.
    for (const state of openStates) this.#open.set({ state, reason: '' }, 0);
    for (const { state, reason } of open) this.#open.inc({ state, reason: reason ?? '' });
    this.#oldest.set((now - open.reduce((first, { createdAt }) => Math.min(first, createdAt), now)) / SECOND);
    this.#escalated.set(open.filter(({ escalatedAt }) => escalatedAt !== null).length);
    this.#hosts.set(leases.filter(({ host }) => host !== null).length);
    this.#sockets.set(connections);
    this.#diskShort.set(disk.writeRefusal() ? 1 : 0);
    for (const loop of loops.names()) this.#stalled.set({ loop }, loops.stalled().includes(loop) ? 1 : 0);
    this.#failing.set(items.failing().length);
    this.#damaged.set(damaged);
    return this.#registry.metrics();
  }

  #gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name: `wilco_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({ name: `wilco_${name}`, help, buckets, registers: [this.#registry] });
  }
}
