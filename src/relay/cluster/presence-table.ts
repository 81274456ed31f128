import { SECOND } from '../../protocol/time.ts';

export const presenceStatuses = ['online', 'away', 'offline'] as const;
export type PresenceStatus = (typeof presenceStatuses)[number];

interface PresenceUpdate {
  status: PresenceStatus;
  until: number;
}

/** Who is at one node. */
export interface NodePresence {
  connected: string[];
  said: Array<[string, PresenceUpdate]>;
}

const LASTS = 180 * SECOND;

/** Who says that they are here (kind 20001). It is kept in memory only: clients repeat it every minute. */
export class PresenceTable {
  /** Whether this node's company has changed since it was last taken. */
  hasNews = false;
  readonly #said = new Map<string, PresenceUpdate>();
  readonly #sockets = new Map<string, number>();
  /** By node. */
  readonly #elsewhere = new Map<string, { connected: Set<string>; said: Map<string, PresenceUpdate> }>();

  say(pubkey: string, status: PresenceStatus): void {
    this.#said.set(pubkey, { status, until: Date.now() + LASTS });
    this.hasNews = true;
  }

  connected(pubkey: string): void {
    this.hasNews ||= !this.#sockets.has(pubkey);
    this.#sockets.set(pubkey, (this.#sockets.get(pubkey) ?? 0) + 1);
  }

  disconnected(pubkey: string): void {
    const left = (this.#sockets.get(pubkey) ?? 1) - 1;
    if (left > 0) {
      this.#sockets.set(pubkey, left);
      return;
    }
    this.#sockets.delete(pubkey);
    this.hasNews = true;
    this.#forgetIfGone([pubkey]);
  }

  /** Without their own word, someone with a socket open counts as online. */
  of(pubkey: string): PresenceStatus {
    const words = [this.#said, ...[...this.#elsewhere.values()].map(({ said }) => said)];
    const [newest] = words.flatMap((said) => said.get(pubkey) ?? []).sort((a, b) => b.until - a.until);
    if (newest && newest.until > Date.now()) return newest.status;
    return this.#isConnected(pubkey) ? 'online' : 'offline';
  }

  takeCompany(): NodePresence {
    this.hasNews = false;
    const now = Date.now();
    return { connected: [...this.#sockets.keys()], said: [...this.#said].filter(([, { until }]) => until > now) };
  }

  hear(node: string, { connected, said }: NodePresence): void {
    const before = this.#elsewhere.get(node);
    this.#elsewhere.set(node, { connected: new Set(connected), said: new Map(said) });
    this.#forgetIfGone(before?.connected ?? []);
  }

  /** Forgets the company of every other node. */
  keep(nodes: Set<string>): void {
    for (const [node, { connected }] of this.#elsewhere) {
      if (nodes.has(node)) continue;
      this.#elsewhere.delete(node);
      this.#forgetIfGone(connected);
    }
  }

  #isConnected(pubkey: string): boolean {
    return this.#sockets.has(pubkey) || [...this.#elsewhere.values()].some(({ connected }) => connected.has(pubkey));
  }

  /** A word ends with its speaker's last socket, on whichever node that was. */
  #forgetIfGone(pubkeys: Iterable<string>): void {
    for (const pubkey of pubkeys) if (!this.#isConnected(pubkey) && this.#said.delete(pubkey)) this.hasNews = true;
  }
}
