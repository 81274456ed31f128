// As much of the promise as an outside agent's client allows: it is there while it listens, and is sent what waits.
import { type Delivery, deliveryId } from '../../ledger/delivery.ts';
import { isShown, pushed } from '../../ledger/inference.ts';
import type { Lease } from '../../ledger/presence.ts';
import { isOpen, type Receipt } from '../../protocol/delivery.ts';
import { tagValue } from '../../protocol/event.ts';
import { type Filter, matches } from '../../protocol/filter.ts';
import { randomHex } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { Revised } from '../../store/message-queries.ts';
import type { RelayNode } from '../core/node.ts';
import { newestEvents, readable } from '../core/read-events.ts';
import { Outgoing, type Subscription } from './subscription.ts';

const receiptsIn = (entries: LogEntry[]): Array<Receipt & { recipient: string }> =>
  entries.flatMap(({ event }) =>
    event.kind === Kind.receipt ? [{ ...JSON.parse(event.content), recipient: tagValue(event, 'p') }] : [],
  );

/** The messages among these that must not reach a recipient as a mention, as message id + recipient. */
export const withheldIn = (entries: LogEntry[]): Set<string> =>
  new Set(receiptsIn(entries).flatMap((receipt) => (isShown(receipt) ? [] : [receipt.message + receipt.recipient])));

/** Whether a filter for mentions would take a message if it were new and tagged the reader. */
function wouldTake(filter: Filter, entry: LogEntry): boolean {
  const { p: _, ...tags } = filter.tags;
  return matches({ ...filter, tags, since: undefined }, entry);
}

/** The event by which each delivery reaches a plain client. A result with no answer comes as the notice that tags the asker. */
async function carriersOf(node: RelayNode, agent: string, deliveries: Delivery[]): Promise<Array<Revised | undefined>> {
  const { log, messages } = node.store.queryAsRelay();
  const found = readable(node, agent, await log.byIds(deliveries.map(({ message }) => message)));
  const byId = new Map(
    (await messages.revise(found.filter(({ erased }) => !erased))).map((it) => [it.entry.event.id, it]),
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

export class OutsideAgents {
  readonly #node: RelayNode;
  /** This node's lease, which stands for the agents that listen here. */
  readonly #lease = randomHex(16);
  readonly #listening = new Map<string, Set<Subscription>>();
  #renewedAt = 0;
  #closed = false;

  constructor(node: RelayNode) {
    this.#node = node;
  }

  /** Leaves out of a history the mentions that their reader must not act on. */
  async screen(subscription: Subscription, entries: LogEntry[]): Promise<LogEntry[]> {
    if (subscription.mentionFilters.length === 0) return entries;
    const revised = subscription.readsEdits
      ? []
      : await this.#node.store.query(subscription.reader, { type: 'readEvents' }).messages.revise(entries);
    const edited = new Set(revised.flatMap(({ entry, edit }) => (edit ? [entry] : [])));
    return this.#node.store.read(subscription.reader, { type: 'readOwn' }, ({ data }) =>
      entries.filter((entry) => {
        const delivery = data.deliveries.get(deliveryId(entry.event.id, subscription.reader));
        return !delivery || (isShown(delivery) && !(isOpen(delivery.state) && edited.has(entry)));
      }),
    );
  }

  /** A subscription has had its history. It now gets the open deliveries that its `since` skipped. */
  async arrive(subscription: Subscription): Promise<void> {
    const { reader, sent } = subscription;
    if (!sent || !subscription.isOpen) return;
    const others = this.#listening.get(reader);
    this.#listening.set(reader, (others ?? new Set()).add(subscription));
    if (!others) await this.#writeLease(reader);
    await this.#offer(reader, { fresh: subscription });
  }

  leave(subscription: Subscription): void {
    const remaining = this.#listening.get(subscription.reader);
    if (!remaining?.delete(subscription) || remaining.size > 0) return;
    this.#listening.delete(subscription.reader);
    this.#inBackground(this.#writeLease(subscription.reader));
  }

  /** Offers what has become ready, and once more what has gone unconfirmed. */
  stored(entries: LogEntry[]): void {
    if (this.#listening.size === 0) return;
    const again = new Map<string, Set<string>>();
    for (const { id, recipient, state, reason, revision, notice } of receiptsIn(entries)) {
      const unconfirmed = state === 'offered' && notice === 'delayed';
      if (!this.#listening.has(recipient) || !(unconfirmed || (state === 'queued' && reason !== 'retrying'))) continue;
      const ids = again.get(recipient) ?? new Set();
      // An agent that has only just come back gets it on arrival, and would otherwise get it twice.
      const isRepeat = unconfirmed || (revision > 1 && this.#hasArrived(recipient));
      again.set(recipient, isRepeat ? ids.add(id) : ids);
    }
    for (const [agent, ids] of again) this.#inBackground(this.#offer(agent, { again: ids }));
  }

  async renew(now: number): Promise<void> {
    if (this.#listening.size > 0 && now - this.#renewedAt >= this.#node.timers.lease / 3) await this.#writeLease();
  }

  /** The lease is left to run on, since time when the relay is down does not count against an agent. */
  close(): void {
    this.#closed = true;
  }

  #hasArrived(agent: string): boolean {
    return [...(this.#listening.get(agent) ?? [])].some(({ isLive }) => isLive);
  }

  async #writeLease(changed?: string): Promise<void> {
    if (this.#closed) return;
    const agents = [...this.#listening.keys()];
    const runtimes = Object.fromEntries(
      agents.map((agent) => [
        agent,
        { status: 'running', pid: null, hold: null, restarts: 0, usage: null, error: null } as const,
      ]),
    );
    this.#renewedAt = await this.#node.store.writeAsRelay(({ data, ledger, now }) => {
      const lease: Lease = {
        id: this.#lease,
        host: null,
        live: true,
        beat: 0,
        beatAt: now,
        runtimes,
        closedTurns: [],
      };
      for (const agent of data.leases.get(lease.id) ? [] : agents) ledger.touch(agent);
      if (changed) ledger.touch(changed);
      data.leases.put(lease);
      return now;
    });
  }

  /** Sends a delivery's event to the subscriptions that would take it, and says what came of that. */
  #send({ to, purpose, reached }: Delivery, carrier: Revised | undefined, repeat: boolean): 'sent' | 'stale' | null {
    if (!carrier) return purpose === 'result' ? 'sent' : null;
    const { entry, edit } = carrier;
    const subscriptions = [...(this.#listening.get(to) ?? [])];
    const takers = subscriptions.filter(({ mentionFilters }) =>
      mentionFilters.some((filter) => wouldTake(filter, entry)),
    );
    // An ask that was reworded before the agent saw it must not be carried out in its old words.
    const able = takers.filter(({ readsEdits }) => readsEdits || !edit || reached || purpose !== 'ask');
    for (const recipientType of able) {
      // A numbered subscription keeps to the log's order. Its client finds the rest in its inbox.
      if (recipientType.numbered || (!repeat && recipientType.sent?.has(entry.event.id))) continue;
      for (const each of edit && recipientType.readsEdits ? [entry, edit] : [entry])
        recipientType.send(new Outgoing(each));
    }
    if (takers.length > 0) return able.length > 0 ? 'sent' : 'stale';
    return subscriptions.some(({ sent }) => sent?.has(entry.event.id)) ? 'sent' : null;
  }

  async #offer(agent: string, { fresh, again }: { fresh?: Subscription; again?: Set<string> }): Promise<void> {
    const node = this.#node;
    const isDue = ({ id, state, retryAt }: Delivery): boolean =>
      state === 'queued' ? retryAt === null : state === 'offered' && (fresh !== undefined || again?.has(id) === true);
    const due = await node.store.readAsRelay(({ ledger }) => ledger.store.openTo(agent).filter(isDue));
    const carriers = await carriersOf(node, agent, due);
    const outcomes = due.map((delivery, index) =>
      this.#send(delivery, carriers[index], again?.has(delivery.id) ?? false),
    );
    if (this.#closed || outcomes.every((outcome) => outcome === null)) return;
    await node.store.writeAsRelay(({ ledger }) => {
      for (const [index, { id }] of due.entries()) {
        const delivery = ledger.store.get(id);
        if (outcomes[index] === 'stale') ledger.apply(id, { type: 'decline', reason: 'edited', detail: null });
        else if (delivery && outcomes[index] === 'sent') pushed(ledger, delivery);
      }
    });
  }

  /** If this fails, the delivery's own deadlines still tell people that it has not been taken. */
  #inBackground(work: Promise<void>): void {
    work.catch((error) => this.#closed || this.#node.log.error({ err: error }, 'could not offer to an outside agent'));
  }
}
