// This node among the others on its database. What they tell it only makes it quicker: the sweeper reads the log anyway.
import type { Logger } from 'pino';
import type { Placed } from '../../protocol/filter.ts';
import { randomHex } from '../../protocol/keys.ts';
import { HOUR, SECOND, type Timers } from '../../protocol/time.ts';
import type { Peers, Roll } from '../../store/cluster/peers.ts';
import { coalesced } from '../../store/coalesced.ts';
import type { Break } from '../../store/engine.ts';
import type { Store } from '../../store/store.ts';
import type { Rates, Spending } from '../auth/rates.ts';
import type { Feed } from './feed.ts';
import type { NodePresence, PresenceTable } from './presence-table.ts';
import { uptime } from './uptime.ts';

/** A node passes over a type that it does not know, so that versions can be mixed during an upgrade. */
type Message =
  | { type: 'ephemeral'; placed: Placed }
  | { type: 'company'; company: NodePresence }
  | { type: 'spending'; spending: Spending };

export interface NodeHeartbeat {
  /** The database's clock. */
  now: number;
  breaks: Break[];
  /** The nodes that are running, with this one. */
  nodes: Set<string>;
}

interface Parts {
  store: Pick<Store, 'peers' | 'sync'>;
  feed: Feed;
  presences: PresenceTable;
  rates: Rates;
  timers: Timers;
  log: Logger;
}

/** Two of the sweeper's ticks. */
const USUAL_GAP = 400;
/** In case it was lost. */
const REPEAT_COMPANY = 5 * SECOND;

export class Cluster {
  /** This run of this node. */
  readonly id: string;
  /** Shows that this node is running, and learns which others are, and when none could write. */
  readonly heartbeat = coalesced(() => this.#heartbeat());
  readonly #parts: Parts;
  /** On SQLite there are none. */
  readonly #peers: Peers | undefined;
  #last: NodeHeartbeat = { now: 0, breaks: [], nodes: new Set() };
  #toldCompanyAt = 0;
  #acted = Promise.resolve();

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#peers = parts.store.peers;
    this.id = this.#peers?.id ?? randomHex(8);
    if (!this.#peers) return;
    this.#peers.listener = {
      log: () => this.afterCatchingUp(() => undefined),
      messages: (sender, messages) => this.#hear(sender, messages as Message[]),
    };
  }

  /** Takes in all that any node had committed by this call, so that a client sees its own writes wherever it turns. */
  async catchUp(): Promise<void> {
    if (!this.#peers) return;
    await this.#parts.store.sync();
    await this.#parts.feed.catchUp();
  }

  /** Acts run in the order in which they were given. If the log cannot be read, it is the sweeper that reports it. */
  afterCatchingUp(act: () => void, otherwise?: () => void): void {
    if (!this.#peers) {
      act();
      return;
    }
    const next = this.catchUp().then(
      () => act,
      () => otherwise,
    );
    this.#acted = this.#acted
      .then(async () => (await next)?.())
      .catch((error) => this.#parts.log.error({ err: error }, 'could not act on what came'));
  }

  share(placed: Placed): void {
    this.#tell({ type: 'ephemeral', placed });
  }

  async #heartbeat(): Promise<NodeHeartbeat> {
    const { timers, presences } = this.#parts;
    const gap = USUAL_GAP + timers.lease / 6;
    const { now, breaks, others } = await (this.#peers?.heartbeat(gap, HOUR + timers.lease) ?? this.#pulseAlone(gap));
    const running = others.filter(({ seenAt }) => uptime(seenAt, now, breaks) < timers.lease).map(({ id }) => id);
    if (running.some((id) => !this.#last.nodes.has(id))) this.#toldCompanyAt = 0;
    this.#last = { now, breaks, nodes: new Set([this.id, ...running]) };
    presences.keep(this.#last.nodes);
    this.#report(now, running.length > 0);
    return this.#last;
  }

  /** Only the last break counts, and as if it had been for ever, so every host has a whole lease after it. */
  async #pulseAlone(gap: number): Promise<Roll> {
    const now = await this.#parts.store.sync();
    const isAfterBreak = now - this.#last.now > gap + this.#parts.timers.lease / 6;
    return { now, breaks: isAfterBreak ? [{ began: 0, ended: now }] : this.#last.breaks, others: [] };
  }

  #report(now: number, hasOthers: boolean): void {
    const { presences, rates } = this.#parts;
    const spending = rates.takeSpending();
    if (!hasOthers) return;
    if (spending.length > 0) this.#tell({ type: 'spending', spending });
    if (!presences.hasNews && now - this.#toldCompanyAt < REPEAT_COMPANY) return;
    this.#toldCompanyAt = now;
    this.#tell({ type: 'company', company: presences.takeCompany() });
  }

  #tell(message: Message): void {
    this.#peers?.tell(message);
  }

  #hear(sender: string, messages: Message[]): void {
    const { feed, presences, rates } = this.#parts;
    const events: Placed[] = [];
    for (const message of messages) {
      if (message.type === 'ephemeral') events.push(message.placed);
      else if (message.type === 'company') presences.hear(sender, message.company);
      else if (message.type === 'spending') rates.debit(message.spending);
    }
    if (events.length === 0) return;
    // The gate must know of any loss of access that came before these.
    this.afterCatchingUp(() => {
      for (const placed of events) feed.passHere(placed);
    });
  }
}
