// Connects this node to the others on its database. Their messages only save time: the sweeper reads the log anyway.
import type { Logger } from 'pino';
import type { ScopedEvent } from '../../protocol/filter.ts';
import { randomHex } from '../../protocol/keys.ts';
import { HOUR, isWithin, SECOND, type Timers } from '../../protocol/time.ts';
import type { ClusterStatus, Peers } from '../../store/cluster/peers.ts';
import { coalesced } from '../../store/coalesced.ts';
import type { Outage } from '../../store/engine.ts';
import type { Store } from '../../store/store.ts';
import type { RateLimiter, RateUsage } from '../auth/rate-limiter.ts';
import type { ChangeFeed, SharedChanges } from './change-feed.ts';
import type { Feed } from './feed.ts';
import type { NodePresence, PresenceTable } from './presence-table.ts';
import { uptime } from './uptime.ts';

/** A node ignores message types that it does not know, so that versions can be mixed during an upgrade. */
type Message =
  | { type: 'ephemeral'; placed: ScopedEvent }
  | { type: 'changes'; shared: SharedChanges }
  | { type: 'presence'; presence: NodePresence }
  | { type: 'rateUsage'; usage: RateUsage };

export interface NodeHeartbeat {
  /** The database's clock. */
  now: number;
  breaks: Outage[];
  /** The nodes that are running, including this one. */
  nodes: Set<string>;
}

interface ClusterDeps {
  store: Pick<Store, 'peers' | 'sync'>;
  feed: Feed;
  changes: ChangeFeed;
  presences: PresenceTable;
  rates: RateLimiter;
  timers: Timers;
  log: Logger;
}

/** Two of the sweeper's ticks. */
const USUAL_GAP_MS = 400;
/** Presence is sent again this often, in case a message was lost. */
const PRESENCE_RESEND_MS = 5 * SECOND;

export class Cluster {
  /** Identifies this run of this node. */
  readonly id: string;
  /** Records that this node is running. Returns the running nodes, and the periods in which none could write. */
  readonly heartbeat = coalesced(() => this.#heartbeat());
  readonly #deps: ClusterDeps;
  /** Undefined on SQLite, which has only one node. */
  readonly #peers: Peers | undefined;
  #lastHeartbeat: NodeHeartbeat = { now: 0, breaks: [], nodes: new Set() };
  #presenceSentAt = 0;
  #callbacks = Promise.resolve();

  constructor(deps: ClusterDeps) {
    this.#deps = deps;
    this.#peers = deps.store.peers;
    this.id = this.#peers?.id ?? randomHex(8);
    if (!this.#peers) return;
    this.#peers.listener = {
      log: () => this.afterCatchingUp(() => undefined),
      messages: (sender, messages) => this.#receive(sender, messages as Message[]),
    };
  }

  /** Loads everything that any node has committed so far, so that a client sees its own writes on every node. */
  async catchUp(): Promise<void> {
    if (!this.#peers) return;
    await this.#deps.store.sync();
    await this.#deps.feed.catchUp();
  }

  /**
   * Runs `callback` once this node has caught up. Callbacks run in the order in which they were given. If the log
   * cannot be read, `onFailure` runs instead, and the sweeper reports the error.
   */
  afterCatchingUp(callback: () => void, onFailure?: () => void): void {
    if (!this.#peers) {
      callback();
      return;
    }
    const next = this.catchUp().then(
      () => callback,
      () => onFailure,
    );
    this.#callbacks = this.#callbacks
      .then(async () => (await next)?.())
      .catch((error) => this.#deps.log.error({ err: error }, "could not handle a frame or another node's message"));
  }

  get hasOtherNodes(): boolean {
    return this.#lastHeartbeat.nodes.size > 1;
  }

  broadcastChanges(shared: SharedChanges): void {
    this.#broadcast({ type: 'changes', shared });
  }

  broadcastEphemeral(placed: ScopedEvent): void {
    this.#broadcast({ type: 'ephemeral', placed });
  }

  async #heartbeat(): Promise<NodeHeartbeat> {
    const { timers, presences } = this.#deps;
    const gap = USUAL_GAP_MS + timers.lease / 6;
    const { now, breaks, others } = await (this.#peers?.heartbeat(gap, HOUR + timers.lease) ??
      this.#heartbeatAlone(gap));
    const running = others.filter(({ seenAt }) => uptime(seenAt, now, breaks) < timers.lease).map(({ id }) => id);
    if (running.some((id) => !this.#lastHeartbeat.nodes.has(id))) this.#presenceSentAt = 0;
    this.#lastHeartbeat = { now, breaks, nodes: new Set([this.id, ...running]) };
    presences.retainNodes(this.#lastHeartbeat.nodes);
    this.#shareState(now, running.length > 0);
    return this.#lastHeartbeat;
  }

  /**
   * For SQLite. Only the last break counts, and it is treated as having begun at time 0, so that every host gets a full
   * lease after it.
   */
  async #heartbeatAlone(gap: number): Promise<ClusterStatus> {
    const now = await this.#deps.store.sync();
    const isAfterBreak = !isWithin(gap + this.#deps.timers.lease / 6, this.#lastHeartbeat.now, now);
    return { now, breaks: isAfterBreak ? [{ began: 0, ended: now }] : this.#lastHeartbeat.breaks, others: [] };
  }

  #shareState(now: number, hasOthers: boolean): void {
    const { presences, rates } = this.#deps;
    const usage = rates.takeUsage();
    if (!hasOthers) return;
    if (usage.length > 0) this.#broadcast({ type: 'rateUsage', usage });
    if (!presences.hasChanged && isWithin(PRESENCE_RESEND_MS, this.#presenceSentAt, now)) return;
    this.#presenceSentAt = now;
    this.#broadcast({ type: 'presence', presence: presences.takeSnapshot() });
  }

  #broadcast(message: Message): void {
    this.#peers?.broadcast(message);
  }

  #receive(sender: string, messages: Message[]): void {
    const { feed, changes, presences, rates } = this.#deps;
    const events: ScopedEvent[] = [];
    for (const message of messages) {
      if (message.type === 'ephemeral') events.push(message.placed);
      else if (message.type === 'changes') changes.receive(message.shared);
      else if (message.type === 'presence') presences.setNodePresence(sender, message.presence);
      else if (message.type === 'rateUsage') rates.debit(message.usage);
    }
    if (events.length === 0) return;
    // The gate must know about any loss of access that came before these events.
    this.afterCatchingUp(() => {
      for (const placed of events) feed.publishLocally(placed);
    });
  }
}
