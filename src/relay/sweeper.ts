// The relay enforces every deadline itself, since the process that should have acted may be the one that is dead.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Lease } from '../ledger/presence.ts';
import type { Deadline } from '../protocol/delivery.ts';
import { Kind } from '../protocol/kinds.ts';
import { MINUTE } from '../protocol/time.ts';
import { liveLeases } from './books.ts';
import type { Pulse } from './cluster.ts';
import { commit, consult } from './commit.ts';
import type { Desk } from './desk.ts';
import { FileTidier } from './files/tidier.ts';
import { endLease } from './hosts/leases.ts';
import { endStrandedHuddles } from './huddles/stranded.ts';
import type { RelayNode } from './node.ts';
import { Pusher } from './notifiers/pusher.ts';
import type { Offers } from './socket/offers.ts';
import { uptime } from './uptime.ts';
import { runDue } from './workflows/runner.ts';

const TICK = 200;
const MOST_AT_ONCE = 1000;
const OF_SILENCE: Deadline['what'][] = ['stall', 'end_attempt'];

export class Sweeper {
  readonly #node: RelayNode;
  readonly #offers: Offers;
  readonly #pusher: Pusher;
  readonly #files: FileTidier;
  readonly #running: Promise<void>;
  /** The deliveries whose deadline is in the writer's queue. */
  readonly #ticking = new Set<string>();
  #stopped = false;
  #lastTidy = 0;
  #hintedVersion = 0;

  constructor(node: RelayNode, offers: Offers) {
    this.#node = node;
    this.#offers = offers;
    this.#pusher = new Pusher(node);
    this.#files = new FileTidier(node);
    this.#running = this.#run();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
    await this.#pusher.stop();
    await this.#files.stop();
    const { store, log } = this.#node;
    await store.peers?.leave().catch((error) => log.warn({ err: error }, 'could not say goodbye to the other nodes'));
  }

  async #run(): Promise<void> {
    let failing = false;
    while (!this.#stopped) {
      try {
        if (!(await this.#node.cluster.whilePulsing(this.#sweep(), () => this.#meanwhile()))) await sleep(TICK);
        failing = false;
      } catch (error) {
        if (!failing) this.#node.log.error({ err: error }, 'cannot enforce deadlines; trying again');
        failing = true;
        await sleep(TICK);
      }
    }
  }

  /** Resolves true if more is due. */
  async #sweep(): Promise<boolean> {
    const node = this.#node;
    const { store } = node;
    await node.cluster.catchUp();
    const { directory } = store;
    const pulse = await node.cluster.pulse();
    const { now } = pulse;
    const isMoreDue = await this.#enforce(pulse);
    await node.feed.catchUp();
    await this.#offers.renew(now);
    await this.#hintStatus();
    await endStrandedHuddles(node, directory, pulse);

    const agenda = await store.agenda.due(now);
    await this.#pusher.take(agenda.topics);
    this.#files.prompt(now);
    if (now - this.#lastTidy > MINUTE) await this.#tidy(now);
    if (node.disk.shortage()) return isMoreDue;
    await runDue(node, agenda);
    return isMoreDue || agenda.runs.length + agenda.schedules.length > 0;
  }

  /** Ends the leases that have run out, and meets the deliveries' deadlines. Resolves true if more is due. */
  async #enforce({ now, breaks }: Pulse): Promise<boolean> {
    const node = this.#node;
    const { lease } = node.timers;
    const isDeaf = node.disk.hasOverflowedWithin(lease);
    const silent = ({ facts }: Desk): Lease[] =>
      isDeaf ? [] : liveLeases(facts).filter(({ beatAt }) => uptime(beatAt, now, breaks) >= lease);
    // Progress comes by heartbeat, so after a break a turn only seems to have stalled.
    const hasListened = !isDeaf && breaks.every(({ ended }) => now - ended >= lease);
    const [lapsed, due] = await Promise.all([
      consult(node, silent),
      node.store.deliveries.due(now, { limit: MOST_AT_ONCE, except: hasListened ? [] : OF_SILENCE }),
    ]);
    // Both are queued at once, so that on a busy relay they wait for one batch and not for two.
    await Promise.all([
      lapsed.length > 0 && commit(node, (desk) => silent(desk).map((it) => endLease(desk, it))),
      this.#tick(due),
    ]);
    return due.length === MOST_AT_ONCE;
  }

  /** A sweep may wait long for a busy cluster's lock. What falls due in that time joins the very next batch. */
  async #meanwhile(): Promise<void> {
    const { store } = this.#node;
    const due = await store.deliveries.due(await store.sync(), { limit: MOST_AT_ONCE, except: OF_SILENCE });
    await this.#tick(due.filter((id) => !this.#ticking.has(id)));
  }

  /** One write, so that what falls due together shares a notice. */
  async #tick(due: string[]): Promise<void> {
    if (due.length === 0) return;
    for (const id of due) this.#ticking.add(id);
    try {
      await commit(this.#node, ({ ledger }) => due.map((id) => ledger.apply(id, { type: 'tick' })));
    } finally {
      for (const id of due) this.#ticking.delete(id);
    }
  }

  /** Status is derived, so any commit may have changed it. Each node says no more than that, and so leaks nothing. */
  async #hintStatus(): Promise<void> {
    const { store, schnorr, feed } = this.#node;
    const { version } = store.head;
    if (version === this.#hintedVersion) return;
    this.#hintedVersion = version;
    const event = await consult(this.#node, (desk) =>
      desk.unsigned({ kind: Kind.statusHint, tags: [], content: String(version) }),
    );
    const [sig = ''] = await schnorr.sign([event.id]);
    feed.passHere({ event: { ...event, sig }, channel: null, audience: null });
  }

  /** An expired link is remembered, so that its holder can be told why it fails, but not the key that it sealed. */
  async #tidy(now: number): Promise<void> {
    this.#lastTidy = now;
    await this.#node.store.peers?.tidy(now);
    const { links, commands } = await this.#node.store.outlived(now);
    if (links.length + commands.length === 0) return;
    await commit(this.#node, ({ facts }) => {
      for (const link of links.flatMap((id) => facts.links.get(id) ?? [])) facts.links.put({ ...link, sealed: null });
      for (const id of commands) facts.commands.remove(id);
    });
  }
}
