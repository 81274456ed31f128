// The relay's background work: which loops there are, and how often each runs.
import { isWithin, MINUTE, SECOND } from '../../protocol/time.ts';
import { WRITE_INTERVAL_MS } from '../../store/clock/database-clock.ts';
import type { DueWork } from '../../store/due-queries.ts';
import type { RelayNode } from '../core/node.ts';
import { removeUnusedFiles } from '../features/files/cleaner.ts';
import { endOrphanedHuddles } from '../features/huddles/orphaned.ts';
import { sweepLink } from '../features/members/links.ts';
import { Pusher } from '../features/notifiers/pusher.ts';
import { queueDueReminders } from '../features/notifiers/reminders.ts';
import { RetentionRunner } from '../features/retention/runner.ts';
import { removeStepsOfDeletedChannels } from '../features/steps/cleaner.ts';
import { removeOldChats } from '../features/terminal-chats/old-chats.ts';
import { runDueWorkflows } from '../features/workflows/rounds.ts';
import type { OutsideAgents } from '../socket/outside-agents.ts';
import { DeadlineRunner } from './deadline-runner.ts';
import { repairDamage } from './repair.ts';

export class Sweeper {
  readonly #node: RelayNode;
  readonly #deadlines: DeadlineRunner;
  readonly #pusher: Pusher;
  #due: Promise<DueWork> | undefined;

  constructor(node: RelayNode, outsideAgents: OutsideAgents) {
    this.#node = node;
    this.#deadlines = new DeadlineRunner(node);
    this.#pusher = new Pusher(node);
    const retention = new RetentionRunner(node);
    node.loops.start([
      { name: 'deadlines', run: () => this.#deadlines.run() },
      { name: 'feed', run: () => node.cluster.catchUp().then(() => node.feed.catchUp()) },
      { name: 'outside_agents', run: () => outsideAgents.renewLease() },
      { name: 'reminders', run: async () => queueDueReminders(node, (await this.#findDue()).reminders) },
      { name: 'pushes', run: async () => this.#pusher.sendDue((await this.#findDue()).topics) },
      { name: 'workflows', run: () => this.#runWorkflows() },
      { name: 'repairs', run: () => repairDamage(node) },
      { name: 'huddles', intervalMs: SECOND, run: () => this.#endOrphanedHuddles() },
      { name: 'clock', intervalMs: SECOND, run: () => this.#recordTime() },
      { name: 'old_files', intervalMs: 5 * SECOND, run: () => removeUnusedFiles(node) },
      { name: 'old_steps', intervalMs: MINUTE, run: () => removeStepsOfDeletedChannels(node) },
      { name: 'old_records', intervalMs: MINUTE, run: () => this.#removeOldRecords() },
      { name: 'retention', intervalMs: SECOND, run: () => retention.step() },
      { name: 'free_space', intervalMs: 5 * SECOND, run: () => retention.giveSpaceBack() },
    ]);
  }

  async stop(): Promise<void> {
    const { store, loops, log } = this.#node;
    await loops.stop();
    // Otherwise a late heartbeat could register this node again just after it has left the cluster.
    await this.#deadlines.idle();
    await this.#pusher.stop();
    await store.peers
      ?.leave()
      .catch((error) => log.warn({ err: error }, 'could not tell the other nodes that this one is leaving'));
  }

  /** The loops that ask in the same tick share one query. */
  #findDue(): Promise<DueWork> {
    const { store, items } = this.#node;
    this.#due ??= store
      .queryAsRelay()
      .scheduled.due(store.now(), items.failing().length)
      .finally(() => {
        this.#due = undefined;
      });
    return this.#due;
  }

  async #runWorkflows(): Promise<boolean> {
    const node = this.#node;
    const due = await this.#findDue();
    return !node.disk.reserveRefusal() && runDueWorkflows(node, due);
  }

  async #endOrphanedHuddles(): Promise<void> {
    const { store, cluster } = this.#node;
    const { directory } = store;
    if (directory.huddles().length > 0) await endOrphanedHuddles(this.#node, directory, await cluster.heartbeat());
  }

  /** The time of the last commit shows other nodes, and this one after a restart, until when a relay was running. */
  async #recordTime(): Promise<void> {
    const { store } = this.#node;
    if (!isWithin(WRITE_INTERVAL_MS, store.head.written_at, store.now()))
      await store.writeAsRelay(({ data }) => data.forceCommit());
  }

  /** Removes old links, commands and chats. */
  async #removeOldRecords(): Promise<void> {
    const { store, items } = this.#node;
    const now = await store.sync();
    const { links, commands } = await store.queryAsRelay().expiredRecords(now);
    await items.writeAll(links, { type: 'link', apply: sweepLink });
    await items.writeAll(commands, {
      type: 'command',
      apply({ data }, id) {
        const command = data.commands.get(id);
        if (command && command.keptUntil < data.now) data.commands.remove(id);
      },
    });
    await removeOldChats(this.#node, now);
    await store.peers?.cleanUp(now);
  }
}
