import { mayRead, mayReadChannel } from '../../policy/read.ts';
import type { Directory } from '../../protocol/directory.ts';
import type { Placed } from '../../protocol/filter.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { Listener } from '../cluster/feed.ts';
import type { RelayNode } from '../core/node.ts';
import type { Connection } from './connection.ts';
import { type OutsideAgents, withheldIn } from './outside-agents.ts';
import { Outgoing, type Subscription } from './subscription.ts';

/** The key under which subscriptions to any channel are filed. */
const ANY = '';

/** Sends each new event to the live subscriptions that want it and may read it. */
export class FanOut implements Listener {
  readonly connections = new Set<Connection>();
  readonly #node: RelayNode;
  readonly #outsideAgents: OutsideAgents;
  readonly #byChannel = new Map<string, Set<Subscription>>();
  #directory: Directory;

  constructor(node: RelayNode, outsideAgents: OutsideAgents) {
    this.#node = node;
    this.#outsideAgents = outsideAgents;
    this.#directory = node.store.directory;
  }

  add(subscription: Subscription): void {
    for (const channel of subscription.channels ?? [ANY]) {
      if (channel === ANY && subscription.channels) continue;
      this.#byChannel.set(channel, (this.#byChannel.get(channel) ?? new Set()).add(subscription));
    }
  }

  /** Ends a subscription, with a CLOSED if there is something to say. */
  end(subscription: Subscription, why?: string): void {
    const { connection, id } = subscription;
    for (const channel of subscription.channels ?? [ANY]) {
      const filed = this.#byChannel.get(channel);
      if (filed?.delete(subscription) && filed.size === 0) this.#byChannel.delete(channel);
    }
    this.#outsideAgents.leave(subscription);
    if (connection.subscriptions.get(id) !== subscription) return;
    connection.subscriptions.delete(id);
    if (why) connection.send('CLOSED', id, why);
  }

  stored(entries: LogEntry[]): void {
    let withheld: Set<string> | undefined;
    for (const entry of entries) {
      this.#send(entry, (subscription) => {
        if (subscription.mentionFilters.length === 0) return false;
        withheld ??= withheldIn(entries);
        return withheld.has(entry.event.id + subscription.reader);
      });
    }
    this.#outsideAgents.stored(entries);
    if (this.#directory !== this.#node.store.directory) this.#revoke();
  }

  ephemeral(placed: Placed): void {
    this.#send(placed, () => false);
  }

  #send(placed: Placed, isWithheld: (subscription: Subscription) => boolean): void {
    const { directory } = this.#node.store;
    let frame: Outgoing | undefined;
    for (const channel of placed.channel === null ? [ANY] : [ANY, placed.channel]) {
      for (const subscription of this.#byChannel.get(channel) ?? []) {
        if (
          !subscription.wants(directory, placed) ||
          !mayRead(directory, subscription.reader, placed) ||
          isWithheld(subscription)
        )
          continue;
        frame ??= new Outgoing(placed);
        subscription.sendLive(frame);
      }
    }
  }

  /** The gate already keeps events from those who lost access. This tells them so. */
  #revoke(): void {
    const { directory } = this.#node.store;
    const before = this.#directory;
    this.#directory = directory;
    const isIn = (where: Directory, id: string, pubkey: string): boolean =>
      where.channel(id)?.members[pubkey] !== undefined;
    // Leaving an open channel counts too, although it can still be read: Buzz's harness drops the channel on this word.
    const keeps = (id: string, pubkey: string): boolean =>
      mayReadChannel(directory, pubkey, id) && (isIn(directory, id, pubkey) || !isIn(before, id, pubkey));
    for (const connection of this.connections) {
      const { pubkey, subscriptions } = connection;
      if (pubkey === null) continue;
      const admitted = directory.admitted(pubkey) !== undefined;
      for (const subscription of subscriptions.values()) {
        const { channels } = subscription;
        if (!admitted) this.end(subscription, 'restricted: not a relay member');
        else if (channels?.length && !channels.some((id) => keeps(id, pubkey))) {
          this.end(subscription, 'restricted: channel access revoked');
        }
      }
      // Later, so that the OK for leaving goes out first.
      if (!admitted) setImmediate(() => connection.close('restricted: not a relay member'));
    }
  }
}
