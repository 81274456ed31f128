// The relay's round of all that is due by the clock: deadlines first, then offers, pushes, workflows and tidying.
import { setTimeout as sleep } from 'node:timers/promises';
import { Kind } from '../../protocol/kinds.ts';
import { MINUTE } from '../../protocol/time.ts';
import { commit, consult } from '../core/gated-store.ts';
import { Enforcer, TICK } from './deadline-runner.ts';
import { FileTidier } from '../features/files/cleaner.ts';
import { endStrandedHuddles } from '../features/huddles/orphaned.ts';
import type { RelayNode } from '../core/node.ts';
import { Pusher } from '../features/notifiers/pusher.ts';
import type { Offers } from '../socket/outside-agents.ts';
import { runDue } from '../features/workflows/runner.ts';

export class Sweeper {
  readonly #node: RelayNode;
  readonly #offers: Offers;
  readonly #enforcer: Enforcer;
  readonly #pusher: Pusher;
  readonly #files: FileTidier;
  readonly #running: Promise<void>;
  #stopped = false;
  #lastTidy = 0;
  #hintedVersion = 0;

  constructor(node: RelayNode, offers: Offers) {
    this.#node = node;
    this.#offers = offers;
    this.#enforcer = new Enforcer(node);
    this.#pusher = new Pusher(node);
    this.#files = new FileTidier(node);
    this.#running = this.#run();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
    // Or a last pulse could enrol a node again that has just said goodbye.
    await this.#enforcer.idle();
    await this.#pusher.stop();
    await this.#files.stop();
    const { store, log } = this.#node;
    await store.peers?.leave().catch((error) => log.warn({ err: error }, 'could not say goodbye to the other nodes'));
  }

  async #run(): Promise<void> {
    let failing = false;
    while (!this.#stopped) {
      try {
        if (!(await this.#enforcer.during(this.#sweep()))) await sleep(TICK);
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
    const isMoreDue = await this.#enforcer.enforce(pulse);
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

  /** Status is derived, so any commit may have changed it. Each node says no more than that, and so leaks nothing. */
  async #hintStatus(): Promise<void> {
    const { store, schnorr, feed } = this.#node;
    const { version } = store.head;
    if (version === this.#hintedVersion) return;
    this.#hintedVersion = version;
    const event = await consult(this.#node, (desk) =>
      desk.unsigned({ kind: Kind.statusHint, tags: [], content: String(version) }),
    );
    for (const hint of await schnorr.signEphemeral([{ event, channel: null, audience: null }])) feed.passHere(hint);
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
