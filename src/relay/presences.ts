import { SECOND } from '../protocol/time.ts';

export const presenceStatuses = ['online', 'away', 'offline'] as const;
export type PresenceStatus = (typeof presenceStatuses)[number];

const LASTS = 180 * SECOND;

/** Who says that they are here (kind 20001). It is kept in memory only: clients repeat it every minute. */
export class Presences {
  readonly #said = new Map<string, { status: PresenceStatus; until: number }>();
  readonly #sockets = new Map<string, number>();

  say(pubkey: string, status: PresenceStatus): void {
    this.#said.set(pubkey, { status, until: Date.now() + LASTS });
  }

  connected(pubkey: string): void {
    this.#sockets.set(pubkey, (this.#sockets.get(pubkey) ?? 0) + 1);
  }

  disconnected(pubkey: string): void {
    const left = (this.#sockets.get(pubkey) ?? 1) - 1;
    if (left > 0) this.#sockets.set(pubkey, left);
    else for (const known of [this.#sockets, this.#said]) known.delete(pubkey);
  }

  /** Without their own word, someone with a socket open counts as online. */
  of(pubkey: string): PresenceStatus {
    const said = this.#said.get(pubkey);
    if (said && said.until > Date.now()) return said.status;
    return this.#sockets.get(pubkey) ? 'online' : 'offline';
  }
}
