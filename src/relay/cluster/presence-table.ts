// Tracks who is online, across all nodes.
import { SECOND } from '../../protocol/time.ts';

export const presenceStatuses = ['online', 'away', 'offline'] as const;
export type PresenceStatus = (typeof presenceStatuses)[number];

interface PresenceUpdate {
  status: PresenceStatus;
  /** By `performance.now()` within a node, and by the wall clock on the way to another. */
  until: number;
}

/** Who is connected to one node, and the statuses that were set there. */
export interface NodePresence {
  connected: string[];
  statuses: Array<[string, PresenceUpdate]>;
}

const STATUS_TTL_MS = 180 * SECOND;

const shifted = (statuses: NodePresence['statuses'], ms: number): NodePresence['statuses'] =>
  statuses.map(([pubkey, { status, until }]) => [pubkey, { status, until: until + ms }]);

/** The statuses that members set (kind 20001). They are held in memory only, as clients repeat them every minute. */
export class PresenceTable {
  /** Whether this node's presence has changed since the last `takeSnapshot`. */
  hasChanged = false;
  readonly #statuses = new Map<string, PresenceUpdate>();
  readonly #socketCounts = new Map<string, number>();
  /** The presence at each other node, by node id. */
  readonly #otherNodes = new Map<string, { connected: Set<string>; said: Map<string, PresenceUpdate> }>();

  setStatus(pubkey: string, status: PresenceStatus): void {
    this.#statuses.set(pubkey, { status, until: performance.now() + STATUS_TTL_MS });
    this.hasChanged = true;
  }

  addSocket(pubkey: string): void {
    this.hasChanged ||= !this.#socketCounts.has(pubkey);
    this.#socketCounts.set(pubkey, (this.#socketCounts.get(pubkey) ?? 0) + 1);
  }

  removeSocket(pubkey: string): void {
    const remaining = (this.#socketCounts.get(pubkey) ?? 1) - 1;
    if (remaining > 0) {
      this.#socketCounts.set(pubkey, remaining);
      return;
    }
    this.#socketCounts.delete(pubkey);
    this.hasChanged = true;
    this.#forgetIfGone([pubkey]);
  }

  /** A member who has set no status counts as online while they have a socket open. */
  statusOf(pubkey: string): PresenceStatus {
    const tables = [this.#statuses, ...[...this.#otherNodes.values()].map(({ said: statuses }) => statuses)];
    const [newest] = tables.flatMap((table) => table.get(pubkey) ?? []).sort((a, b) => b.until - a.until);
    if (newest && newest.until > performance.now()) return newest.status;
    return this.#isConnected(pubkey) ? 'online' : 'offline';
  }

  takeSnapshot(): NodePresence {
    this.hasChanged = false;
    const now = performance.now();
    return {
      connected: [...this.#socketCounts.keys()],
      statuses: shifted(
        [...this.#statuses].filter(([, { until }]) => until > now),
        Date.now() - now,
      ),
    };
  }

  setNodePresence(node: string, { connected, statuses: said }: NodePresence): void {
    const before = this.#otherNodes.get(node);
    this.#otherNodes.set(node, {
      connected: new Set(connected),
      said: new Map(shifted(said, performance.now() - Date.now())),
    });
    this.#forgetIfGone(before?.connected ?? []);
  }

  /** Forgets the presence at every node that is not in `nodes`. */
  retainNodes(nodes: Set<string>): void {
    for (const [node, { connected }] of this.#otherNodes) {
      if (nodes.has(node)) continue;
      this.#otherNodes.delete(node);
      this.#forgetIfGone(connected);
    }
  }

  #isConnected(pubkey: string): boolean {
    return (
      this.#socketCounts.has(pubkey) || [...this.#otherNodes.values()].some(({ connected }) => connected.has(pubkey))
    );
  }

  /** A status ends when its member's last socket closes, on any node. */
  #forgetIfGone(pubkeys: Iterable<string>): void {
    for (const pubkey of pubkeys)
      if (!this.#isConnected(pubkey) && this.#statuses.delete(pubkey)) this.hasChanged = true;
  }
}
