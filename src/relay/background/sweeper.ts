// The relay's periodic loop: deadlines first, then offers, pushes, workflows and cleanup.
import { setTimeout as sleep } from 'node:timers/promises';
import { Kind } from '../../protocol/kinds.ts';
import { MINUTE } from '../../protocol/time.ts';
import type { RelayNode } from '../core/node.ts';
import { FileCleaner } from '../features/files/cleaner.ts';
import { endOrphanedHuddles } from '../features/huddles/orphaned.ts';
import { Pusher } from '../features/notifiers/pusher.ts';
import { queueDueReminders } from '../features/notifiers/reminders.ts';
import { removeOldSteps } from '../features/steps/retention.ts';
import { removeOldDiffs } from '../features/tasks/retention.ts';
import { runDueWorkflows } from '../features/workflows/rounds.ts';
import type { OutsideAgents } from '../socket/outside-agents.ts';
import { DeadlineRunner, TICK_MS } from './deadline-runner.ts';

export class Sweeper {
  readonly #node: RelayNode;
  readonly #outsideAgents: OutsideAgents;
  readonly #deadlines: DeadlineRunner;
  readonly #pusher: Pusher;
  readonly #fileCleaner: FileCleaner;
  readonly #running: Promise<void>;
  #stopped = false;
  #lastCleanupAt = 0;
  #hintedVersion = 0;

  constructor(node: RelayNode, outsideAgents: OutsideAgents) {
    this.#node = node;
    this.#outsideAgents = outsideAgents;
    this.#deadlines = new DeadlineRunner(node);
    this.#pusher = new Pusher(node);
    this.#fileCleaner = new FileCleaner(node);
    this.#running = this.#run();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
    // Otherwise a late heartbeat could register this node again just after it has left the cluster.
    await this.#deadlines.idle();
    await this.#pusher.stop();
    await this.#fileCleaner.stop();
    const { store, log } = this.#node;
    await store.peers
      ?.leave()
      .catch((error) => log.warn({ err: error }, 'could not tell the other nodes that this one is leaving'));
  }

  async #run(): Promise<void> {
    let failing = false;
    while (!this.#stopped) {
      try {
        if (!(await this.#deadlines.runDuring(this.#sweep()))) await sleep(TICK_MS);
        failing = false;
      } catch (error) {
        if (!failing) this.#node.log.error({ err: error }, 'cannot enforce deadlines; trying again');
        failing = true;
        await sleep(TICK_MS);
      }
    }
  }

  /** Resolves to true if more work is due. */
  async #sweep(): Promise<boolean> {
    const node = this.#node;
    const { store } = node;
    await node.cluster.catchUp();
    const { directory } = store;
    const heartbeat = await node.cluster.heartbeat();
    const { now } = heartbeat;
    const isMoreDue = await this.#deadlines.runDue(heartbeat);
    await node.feed.catchUp();
    await this.#outsideAgents.renewLease(now);
    await this.#hintStatus();
    await endOrphanedHuddles(node, directory, heartbeat);

    const due = await store.queryAsRelay().scheduled.due(now);
    await queueDueReminders(node, due.reminders);
    await this.#pusher.sendDue(due.topics);
    this.#fileCleaner.startIfDue(now);
    if (now - this.#lastCleanupAt > MINUTE) await this.#cleanUp(now);
    if (node.disk.reserveRefusal()) return isMoreDue;
    await runDueWorkflows(node, due, now);
    return isMoreDue || due.runs.length + due.schedules.length > 0;
  }

  /**
   * Tells clients that a status may have changed. Status is derived, so any commit can change it. The hint holds only
   * the version number, so it leaks nothing.
   */
  async #hintStatus(): Promise<void> {
    const { store, schnorr, feed } = this.#node;
    const { version } = store.head;
    if (version === this.#hintedVersion) return;
    this.#hintedVersion = version;
    const event = await this.#node.store.readAsRelay((tx) =>
      tx.unsignedEvent({ kind: Kind.statusHint, tags: [], content: String(version) }),
    );
    for (const hint of await schnorr.signEphemeral([{ event, channel: null, audience: null }]))
      feed.publishLocally(hint);
  }

  /** Removes old steps, diffs and commands, and the sealed keys of expired links. A link stays, to explain why it fails. */
  async #cleanUp(now: number): Promise<void> {
    this.#lastCleanupAt = now;
    await this.#node.store.peers?.cleanUp(now);
    await removeOldSteps(this.#node, now);
    await removeOldDiffs(this.#node, now);
    const { links, commands } = await this.#node.store.queryAsRelay().expiredRecords(now);
    if (links.length + commands.length === 0) return;
    await this.#node.store.writeAsRelay(({ data }) => {
      for (const link of links.flatMap((id) => data.links.get(id) ?? [])) data.links.put({ ...link, sealed: null });
      for (const id of commands) data.commands.remove(id);
    });
  }
}
