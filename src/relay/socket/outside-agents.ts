// Delivers to outside agents. Such an agent counts as online while it subscribes, and is sent its open deliveries.
import { type Delivery, deliveryId } from '../../ledger/delivery.ts';
import { isVisibleToRecipient, recordPushed } from '../../ledger/inference.ts';
import type { Lease } from '../../ledger/presence.ts';
import { isOpen, type Receipt } from '../../protocol/delivery.ts';
import { tagValue } from '../../protocol/event.ts';
import { type Filter, matchesFilter } from '../../protocol/filter.ts';
import { randomHex } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import { isWithin } from '../../protocol/time.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { MessageWithEdit } from '../../store/message-queries.ts';
import type { RelayNode } from '../core/node.ts';
import { filterReadable, newestEvents } from '../core/read-events.ts';
import { OutgoingEvent, type Subscription } from './subscription.ts';

const receiptsIn = (entries: LogEntry[]): Array<Receipt & { recipient: string }> =>
  entries.flatMap(({ event }) =>
    event.kind === Kind.receipt ? [{ ...JSON.parse(event.content), recipient: tagValue(event, 'p') }] : [],
  );

/** The messages in these entries that must not reach a recipient as a mention, each as message id + recipient. */
export const findWithheldMentions = (entries: LogEntry[]): Set<string> =>
  new Set(
    receiptsIn(entries).flatMap((receipt) =>
      isVisibleToRecipient(receipt) ? [] : [receipt.message + receipt.recipient],
    ),
  );

/** Whether a filter for mentions would match a message if the message were new and tagged the reader. */
function wouldMatch(filter: Filter, entry: LogEntry): boolean {
  const { p: _, ...tags } = filter.tags;
  return matchesFilter({ ...filter, tags, since: undefined }, entry);
}

/** The event to send for each delivery. A result with no answer is sent as the notice that tags the asker. */
async function loadEventsToSend(
  node: RelayNode,
  agent: string,
  deliveries: Delivery[],
): Promise<Array<MessageWithEdit | undefined>> {
  const { log, messages } = node.store.queryAsRelay();
  const found = filterReadable(node, agent, await log.byIds(deliveries.map(({ message }) => message)));
  const byId = new Map(
    (await messages.withEdits(found.filter(({ erased }) => !erased))).map((it) => [it.entry.event.id, it]),
  );
  return Promise.all(
    deliveries.map(async ({ about, message, thread }) => {
      if (about === null || about.answer !== null) return byId.get(message);
      const filter = { kinds: [Kind.message], authors: [node.pubkey], tags: { p: [agent], e: [thread] }, limit: 1 };
      const [entry] = await newestEvents(node, agent, [filter], node.store.head.seq);
      return entry && { entry, edit: undefined };
    }),
  );
}

/** The deliveries to send again, and the subscriptions that get them even if they had them before. */
interface Resend {
  ids: Set<string>;
  to: Subscription[];
}

export class OutsideAgents {
  readonly #node: RelayNode;
  /** The id of this node's lease, which covers the outside agents that are subscribed here. */
  readonly #leaseId = randomHex(16);
  readonly #subscriptions = new Map<string, Set<Subscription>>();
  #renewedAt = 0;
  #closed = false;

  constructor(node: RelayNode) {
    this.#node = node;
  }

  /** Removes from a subscription's history the mentions that its reader must not act on. */
  async filterHistory(subscription: Subscription, entries: LogEntry[]): Promise<LogEntry[]> {
    if (subscription.mentionFilters.length === 0) return entries;
    const revised = subscription.readsEdits
      ? []
      : await this.#node.store.query(subscription.reader, { type: 'readEvents' }).messages.withEdits(entries);
    const edited = new Set(revised.flatMap(({ entry, edit }) => (edit ? [entry] : [])));
    return this.#node.store.read(subscription.reader, { type: 'readOwn' }, ({ data }) =>
      entries.filter((entry) => {
        const delivery = data.deliveries.get(deliveryId(entry.event.id, subscription.reader));
        return !delivery || (isVisibleToRecipient(delivery) && !(isOpen(delivery.state) && edited.has(entry)));
      }),
    );
  }

  /** Call this once a subscription has had its history. It then gets the open deliveries that its `since` skipped. */
  async addSubscription(subscription: Subscription): Promise<void> {
    const { reader, sent } = subscription;
    if (!sent || !subscription.isOpen) return;
    const others = this.#subscriptions.get(reader);
    this.#subscriptions.set(reader, (others ?? new Set()).add(subscription));
    if (!others) await this.#writeLease(reader);
    await this.#offer(reader, { newSubscription: subscription });
  }

  removeSubscription(subscription: Subscription): void {
    const remaining = this.#subscriptions.get(subscription.reader);
    if (!remaining?.delete(subscription) || remaining.size > 0) return;
    this.#subscriptions.delete(subscription.reader);
    this.#inBackground(this.#writeLease(subscription.reader));
  }

  /** Offers the deliveries that have become ready, and offers unconfirmed ones again. */
  onStored(entries: LogEntry[]): void {
    if (this.#subscriptions.size === 0) return;
    const repeats = new Map<string, Set<string>>();
    for (const { id, recipient, state, reason, revision, notice } of receiptsIn(entries)) {
      const unconfirmed = state === 'offered' && notice === 'delayed';
      if (!this.#subscriptions.has(recipient) || !(unconfirmed || (state === 'queued' && reason !== 'retrying')))
        continue;
      const ids = repeats.get(recipient) ?? new Set();
      repeats.set(recipient, unconfirmed || revision > 1 ? ids.add(id) : ids);
    }
    for (const [agent, ids] of repeats) {
      // A subscription that opens from now on gets the delivery as it opens, and must not get it twice.
      const to = [...(this.#subscriptions.get(agent) ?? [])].filter(({ isLive }) => isLive);
      this.#inBackground(this.#offer(agent, { resend: { ids, to } }));
    }
  }

  async renewLease(): Promise<void> {
    const { store, timers } = this.#node;
    if (this.#subscriptions.size > 0 && !isWithin(timers.lease / 3, this.#renewedAt, store.now()))
      await this.#writeLease();
  }

  /** The lease is not ended, because time when the relay is down does not count against an agent. */
  close(): void {
    this.#closed = true;
  }

  async #writeLease(changed?: string): Promise<void> {
    if (this.#closed) return;
    const agents = [...this.#subscriptions.keys()];
    const runtimes = Object.fromEntries(
      agents.map((agent) => [
        agent,
        { status: 'running', pid: null, hold: null, restarts: 0, usage: null, error: null } as const,
      ]),
    );
    this.#renewedAt = await this.#node.store.writeAsRelay(({ data, ledger, now }) => {
      const lease: Lease = {
        id: this.#leaseId,
        host: null,
        live: true,
        beat: 0,
        beatAt: now,
        runtimes,
        closedTurns: [],
      };
      for (const agent of data.leases.get(lease.id) ? [] : agents) ledger.markForReview(agent);
      if (changed) ledger.markForReview(changed);
      data.leases.put(lease);
      return now;
    });
  }

  /** Sends a delivery's event to the subscriptions that match it, and returns the outcome. */
  #send(
    { to, purpose, reached }: Delivery,
    revised: MessageWithEdit | undefined,
    repeatTo: Subscription[],
  ): 'sent' | 'stale' | null {
    if (!revised) return purpose === 'result' ? 'sent' : null;
    const { entry, edit } = revised;
    const subscriptions = [...(this.#subscriptions.get(to) ?? [])];
    const matching = subscriptions.filter(({ mentionFilters }) =>
      mentionFilters.some((filter) => wouldMatch(filter, entry)),
    );
    // If an ask was edited before the agent saw it, the agent must not act on the old text.
    const upToDate = matching.filter(({ readsEdits }) => readsEdits || !edit || reached || purpose !== 'ask');
    for (const subscription of upToDate) {
      // A numbered subscription gets events only in log order. Its client finds the other deliveries in its inbox.
      if (subscription.numbered || (!repeatTo.includes(subscription) && subscription.sent?.has(entry.event.id)))
        continue;
      for (const version of edit && subscription.readsEdits ? [entry, edit] : [entry])
        subscription.send(new OutgoingEvent(version));
    }
    if (matching.length > 0) return upToDate.length > 0 ? 'sent' : 'stale';
    return subscriptions.some(({ sent }) => sent?.has(entry.event.id)) ? 'sent' : null;
  }

  async #offer(
    agent: string,
    { newSubscription, resend }: { newSubscription?: Subscription; resend?: Resend },
  ): Promise<void> {
    const node = this.#node;
    const isDue = ({ id, state, retryAt }: Delivery): boolean =>
      state === 'queued'
        ? retryAt === null
        : state === 'offered' && (newSubscription !== undefined || resend?.ids.has(id) === true);
    const due = await node.store.readAsRelay(({ ledger }) => ledger.store.openTo(agent).filter(isDue));
    const toSend = await loadEventsToSend(node, agent, due);
    const outcomes = due.map((delivery, index) =>
      this.#send(delivery, toSend[index], resend?.ids.has(delivery.id) ? resend.to : []),
    );
    if (this.#closed || outcomes.every((outcome) => outcome === null)) return;
    await node.store.writeAsRelay(({ ledger }) => {
      for (const [index, { id }] of due.entries()) {
        const delivery = ledger.store.get(id);
        if (outcomes[index] === 'stale') ledger.apply(id, { type: 'decline', reason: 'edited', detail: null });
        else if (delivery && outcomes[index] === 'sent') recordPushed(ledger, delivery);
      }
    });
  }

  /** If this fails, the delivery's deadlines still tell people that it has not been picked up. */
  #inBackground(work: Promise<void>): void {
    work.catch((error) => this.#closed || this.#node.log.error({ err: error }, 'could not offer to an outside agent'));
  }
}
