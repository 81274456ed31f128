// Sends new events to subscribers.
import { checkKey } from '../../policy/keys.ts';
import { mayRead, mayReadChannel } from '../../policy/read.ts';
import type { Directory } from '../../protocol/directory.ts';
import type { ScopedEvent } from '../../protocol/filter.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { FeedListener } from '../cluster/feed.ts';
import type { RelayNode } from '../core/node.ts';
import type { LiveUpdates } from '../live/live-updates.ts';
import type { Connection } from './connection.ts';
import { findWithheldMentions, type OutsideAgents } from './outside-agents.ts';
import { StatusHints } from './status-hints.ts';
import { OutgoingEvent, type Subscription } from './subscription.ts';

/** The index key for subscriptions that are not limited to certain channels. */
const ANY_CHANNEL = '';

/** Sends each new event to the live subscriptions that want it and may read it. */
export class FanOut implements FeedListener {
  readonly connections = new Set<Connection>();
  readonly #node: RelayNode;
  readonly #outsideAgents: OutsideAgents;
  readonly #statusHints: StatusHints;
  readonly #byChannel = new Map<string, Set<Subscription>>();
  #directory: Directory;

  constructor(node: RelayNode, outsideAgents: OutsideAgents, updates: LiveUpdates) {
    this.#node = node;
    this.#outsideAgents = outsideAgents;
    this.#statusHints = new StatusHints(node, updates, (subscription, reason) => this.end(subscription, reason));
    this.#directory = node.store.directory;
  }

  connectionsOf(account: string): Connection[] {
    return [...this.connections].filter(({ signer }) => signer?.account === account);
  }

  add(subscription: Subscription): void {
    this.#statusHints.add(subscription);
    for (const channel of subscription.channels ?? [ANY_CHANNEL]) {
      if (channel === ANY_CHANNEL && subscription.channels) continue;
      this.#byChannel.set(channel, (this.#byChannel.get(channel) ?? new Set()).add(subscription));
    }
  }

  /** Ends a subscription, and sends a CLOSED if there is a reason to give. */
  end(subscription: Subscription, reason?: string): void {
    const { connection, id } = subscription;
    for (const channel of subscription.channels ?? [ANY_CHANNEL]) {
      const subscribers = this.#byChannel.get(channel);
      if (subscribers?.delete(subscription) && subscribers.size === 0) this.#byChannel.delete(channel);
    }
    this.#statusHints.delete(subscription);
    this.#outsideAgents.removeSubscription(subscription);
    if (connection.subscriptions.get(id) !== subscription) return;
    connection.subscriptions.delete(id);
    if (reason) connection.send('CLOSED', id, reason);
  }

  onStored(entries: LogEntry[]): void {
    if (this.#directory !== this.#node.store.directory) this.#closeReplacedKeys();
    let withheld: Set<string> | undefined;
    for (const entry of entries) {
      this.#send(entry, (subscription) => {
        if (subscription.mentionFilters.length === 0) return false;
        withheld ??= findWithheldMentions(entries);
        return withheld.has(entry.event.id + subscription.reader);
      });
    }
    this.#outsideAgents.onStored(entries);
    if (this.#directory !== this.#node.store.directory) this.#endRevokedSubscriptions();
  }

  onEphemeral(placed: ScopedEvent): void {
    this.#send(placed, () => false);
  }

  #send(placed: ScopedEvent, isWithheld: (subscription: Subscription) => boolean): void {
    const { directory } = this.#node.store;
    let frame: OutgoingEvent | undefined;
    for (const channel of placed.channel === null ? [ANY_CHANNEL] : [ANY_CHANNEL, placed.channel]) {
      for (const subscription of this.#byChannel.get(channel) ?? []) {
        if (
          !subscription.accepts(directory, placed) ||
          !mayRead(directory, subscription.reader, placed) ||
          isWithheld(subscription)
        )
          continue;
        frame ??= new OutgoingEvent(placed);
        subscription.sendLive(frame);
      }
    }
  }

  /** The account may still read, so the gate would not stop these. */
  #closeReplacedKeys(): void {
    for (const connection of this.connections) {
      const refusal = connection.signer && checkKey(this.#node.store.directory, connection.signer.key);
      if (!refusal) continue;
      for (const subscription of connection.subscriptions.values()) this.end(subscription, refusal.wire);
      connection.close(refusal.wire);
    }
  }

  /** The gate already withholds events from readers who have lost access. This tells them that they have lost it. */
  #endRevokedSubscriptions(): void {
    const { directory } = this.#node.store;
    const before = this.#directory;
    this.#directory = directory;
    const isMember = (snapshot: Directory, id: string, pubkey: string): boolean =>
      snapshot.channel(id)?.members[pubkey] !== undefined;
    // Leaving an open channel counts too, though it stays readable: this CLOSED makes Buzz's harness drop the channel.
    const stillHasAccess = (id: string, pubkey: string): boolean =>
      mayReadChannel(directory, pubkey, id) && (isMember(directory, id, pubkey) || !isMember(before, id, pubkey));
    for (const connection of this.connections) {
      const { signer, subscriptions } = connection;
      if (!signer) continue;
      const pubkey = signer.account;
      const admitted = directory.admitted(pubkey) !== undefined;
      for (const subscription of subscriptions.values()) {
        const { channels } = subscription;
        if (!admitted) this.end(subscription, 'restricted: not a relay member');
        else if (channels?.length && !channels.some((id) => stillHasAccess(id, pubkey))) {
          this.end(subscription, 'restricted: channel access revoked');
        }
      }
      // Deferred, so that the OK for leaving goes out first.
      if (!admitted) setImmediate(() => connection.close('restricted: not a relay member'));
    }
  }
}
