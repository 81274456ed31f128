import type { PresenceStatus } from '../cluster/presence-table.ts';
import type { RelayNode } from '../core/node.ts';

/**
 * People's presence, which changes with no commit. Views show this snapshot, since a status that comes and goes between
 * two comparisons would otherwise stay in them.
 */
export class PresenceSnapshot {
  readonly #node: RelayNode;
  readonly #statuses = new Map<string, PresenceStatus>();

  constructor(node: RelayNode) {
    this.#node = node;
  }

  statusOf(account: string): PresenceStatus {
    return this.#statuses.get(account) ?? 'offline';
  }

  get isOutdated(): boolean {
    return this.#changed().length > 0;
  }

  /** Returns the people whose status has changed. */
  update(): string[] {
    const changed = this.#changed();
    for (const account of changed) this.#statuses.set(account, this.#node.presences.statusOf(account));
    return changed;
  }

  #changed(): string[] {
    const { store, presences } = this.#node;
    return store.directory
      .findMembers('person')
      .flatMap(({ pubkey }) => (presences.statusOf(pubkey) !== this.statusOf(pubkey) ? pubkey : []));
  }
}
