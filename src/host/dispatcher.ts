// What the host tells the relay in a heartbeat, and what it does about the reply.
import { type Action, hostActions } from '../protocol/control.ts';
import type { ActivityReport, Turn } from '../protocol/host-operations.ts';
import { SECOND } from '../protocol/time.ts';
import type { OutboxItem } from './answers/outbox.ts';
import { carryOutForAgent } from './commands/agent-commands.ts';
import { Commands, type CommandsParts } from './commands/command-runner.ts';
import { settlesWithin } from './core/clock.ts';
import type { HeartbeatReply, HeartbeatReport } from './link/heartbeat.ts';
import type { Command } from './trust/verify.ts';
import type { Job } from './turns/job.ts';
import { TurnQueue, type TurnQueueParts } from './turns/turn-queue.ts';

export type DispatcherParts = TurnQueueParts &
  Pick<CommandsParts, 'owner'> & { carryOutForHost: CommandsParts['carryOut'] };

/** How long a host that is closing waits for the relay to take the last outcomes. */
const LAST_POSTS = 2 * SECOND;

export class Dispatcher {
  readonly #parts: DispatcherParts;
  readonly #queues = new Map<string, TurnQueue>();
  readonly #commands: Commands;
  #roster: number | null = null;
  #draining = false;
  readonly #onDrained: Array<() => void> = [];

  constructor(parts: DispatcherParts, outbox: OutboxItem[]) {
    this.#parts = parts;
    this.#commands = new Commands({ ...parts, carryOut: (command) => this.#carryOut(command) });
    for (const entry of outbox) this.#queue(entry.agent).resume(entry);
  }

  report(): HeartbeatReport {
    return {
      mode: this.#draining ? 'draining' : 'working',
      roster: this.#roster,
      runtimes: [...this.#queues.values()].map((queue) => queue.report()),
      turns: this.#jobs().flatMap((job) => (job.leased ? [job.report()] : [])),
      commandsDone: this.#commands.report(),
    };
  }

  apply(report: HeartbeatReport, reply: HeartbeatReply): void {
    this.#roster = reply.roster;
    for (const queue of this.#queues.values()) for (const turn of reply.stop) queue.stop(turn);
    for (const { approvals } of this.#jobs())
      for (const id of reply.denied) approvals.settle(id, 'denied, as nobody decided in time');
    this.#commands.confirm(report.commandsDone);
    if (this.#draining) return;
    if (reply.agents) this.#follow(reply.agents);
    for (const command of reply.commands) this.#commands.obey(command);
    for (const turn of reply.turns) this.#queue(turn.agent).take(turn);
  }

  runningTurns(agent: string): Turn[] {
    return (this.#queues.get(agent)?.jobs ?? []).flatMap(({ phase, turn }) => (phase === 'running' && turn) || []);
  }

  activity(): ActivityReport[] {
    return this.#jobs().flatMap((job) => (job.leased && job.phase === 'running' ? [job.activity()] : []));
  }

  /** An outcome that waits for a relay that is away has not stalled. */
  noteRelayAway(): void {
    for (const job of this.#jobs()) if (job.phase === 'posting') job.noteProgress(null);
  }

  /** Claims no more, gives running turns `graceMs`, releases the rest and ends every runtime. */
  async drain(graceMs: number): Promise<void> {
    const { clock, onChange } = this.#parts;
    this.#draining = true;
    onChange();
    await settlesWithin(clock, graceMs, this.#drained());
    for (const { supervisor } of this.#queues.values()) supervisor.stopped = true;
    await Promise.all([...this.#queues.values()].map((queue) => queue.halt()));
    await settlesWithin(clock, LAST_POSTS, this.#drained());
  }

  #drained(): Promise<void> {
    return new Promise((resolve) => {
      this.#onDrained.push(resolve);
      this.#checkDrained();
    });
  }

  #checkDrained(): void {
    if (this.#jobs().every(({ phase }) => phase === 'stuck'))
      for (const resolve of this.#onDrained.splice(0)) resolve();
  }

  /** Ends the runtimes of agents that were removed, stopped or placed anew. */
  #follow(agents: NonNullable<HeartbeatReply['agents']>): void {
    const active = new Set(agents.filter(({ stopped }) => !stopped).map(({ pubkey }) => pubkey));
    for (const { pubkey } of agents) {
      try {
        this.#queue(pubkey).follow(this.#parts.loadAgent(pubkey));
      } catch (err) {
        this.#parts.log.error({ err, agent: pubkey }, "Cannot read an agent's file.");
      }
    }
    for (const [pubkey, queue] of this.#queues) {
      const stopped = !active.has(pubkey);
      if (stopped === queue.supervisor.stopped) continue;
      queue.supervisor.stopped = stopped;
      if (stopped) void queue.halt();
      else queue.supervisor.review();
    }
    // A daily limit may have been reached or raised.
    this.#parts.onChange();
  }

  #carryOut(command: Command): Promise<unknown> {
    return (hostActions as readonly Action[]).includes(command.action)
      ? this.#parts.carryOutForHost(command)
      : carryOutForAgent(this.#queue(command.target), command, this.#parts);
  }

  #jobs(): Job[] {
    return [...this.#queues.values()].flatMap(({ jobs }) => jobs);
  }

  #queue(pubkey: string): TurnQueue {
    const onChange = (): void => {
      this.#checkDrained();
      this.#parts.onChange();
    };
    const queue = this.#queues.get(pubkey) ?? new TurnQueue(pubkey, { ...this.#parts, onChange });
    this.#queues.set(pubkey, queue);
    return queue;
  }
}
