// Builds the host's heartbeat report, and passes the turns and commands in the reply to each agent's queue.
import { confinementOf, type HostedAgent } from '../home/agents.ts';
import { type Action, hostActions } from '../protocol/control.ts';
import { type ActivityReport, MAX_REPORTED_FOLLOW_UPS, type Turn } from '../protocol/host-operations.ts';
import type { Confinement } from '../protocol/shapes.ts';
import { SECOND } from '../protocol/time.ts';
import type { OutboxItem } from './answers/outbox.ts';
import { runAgentCommand } from './commands/agent-commands.ts';
import { CommandRunner, type CommandRunnerDeps } from './commands/command-runner.ts';
import { settlesWithin } from './core/clock.ts';
import type { HeartbeatReply, HeartbeatReport } from './link/heartbeat.ts';
import type { Command } from './trust/verify.ts';
import type { Job } from './turns/job.ts';
import { TIMED_OUT } from './turns/questions.ts';
import { TurnQueue, type TurnQueueDeps } from './turns/turn-queue.ts';

export type DispatcherDeps = TurnQueueDeps & {
  runHostCommand: CommandRunnerDeps['runCommand'];
  /** Called when a command has stopped an agent, or put it to sleep. */
  afterHalt?(): Promise<void>;
  /** Called with the name of an agent that was removed while it had a turn running. */
  onRemovedInTurn?(agent: string): void;
  removeSandboxesExcept?(agents: string[]): Promise<void>;
};

/** How long a closing host waits for the relay to accept the last outcomes. */
const FINAL_POSTS_TIMEOUT_MS = 2 * SECOND;

export class Dispatcher {
  readonly #deps: DispatcherDeps;
  readonly #queues = new Map<string, TurnQueue>();
  readonly #commands: CommandRunner;
  #directoryVersion: number | null = null;
  /** Reported once after each reading of the agents' files, so that sleeping agents do not enlarge every heartbeat. */
  #confinement: Record<string, Confinement> | null = null;
  /** The agents that the relay last listed for this host. */
  #placed: string[] = [];
  #draining = false;
  readonly #onDrained: Array<() => void> = [];

  constructor(deps: DispatcherDeps, outbox: OutboxItem[]) {
    this.#deps = deps;
    this.#commands = new CommandRunner({ ...deps, runCommand: (command) => this.#runCommand(command) });
    for (const item of outbox) this.#queueFor(item.agent).resume(item);
  }

  report(): HeartbeatReport {
    return {
      mode: this.#draining ? 'draining' : 'working',
      directoryVersion: this.#directoryVersion,
      runtimes: [...this.#queues.values()].map((queue) => queue.report()),
      confinement: this.#confinement,
      turns: this.#jobs().flatMap((job) => (job.isClaimed ? [job.report()] : [])),
      followUps: [...this.#queues.values()]
        .flatMap(({ followUps }) => followUps.report())
        .slice(0, MAX_REPORTED_FOLLOW_UPS),
      commandsDone: this.#commands.report(),
    };
  }

  apply(report: HeartbeatReport, reply: HeartbeatReply): void {
    this.#directoryVersion = reply.directoryVersion;
    this.#confinement = null;
    for (const queue of this.#queues.values()) for (const turn of reply.stop) queue.stop(turn);
    for (const { approvals } of this.#jobs())
      for (const id of reply.denied) approvals.decide(id, 'denied, as nobody decided in time');
    for (const { questions } of this.#jobs()) for (const id of reply.denied) questions.settle(id, TIMED_OUT);
    this.#commands.confirm(report.commandsDone);
    for (const { followUps } of this.#queues.values()) for (const id of reply.closedFollowUps) followUps.close(id);
    if (this.#draining) return;
    if (reply.agents) this.#syncAgents(reply.agents);
    for (const command of reply.commands) this.#commands.handle(command);
    for (const turn of reply.turns) this.#queueFor(turn.agent).enqueue(turn);
  }

  /** The agents whose runtimes are running. */
  awakeAgents(): HostedAgent[] {
    return [...this.#queues.values()].flatMap(({ supervisor }) =>
      supervisor.report().status === 'asleep' ? [] : (supervisor.agent ?? []),
    );
  }

  runningTurns(agent: string): Turn[] {
    return (this.#queues.get(agent)?.jobs ?? []).flatMap(({ phase, turn }) => (phase === 'running' && turn) || []);
  }

  /** How many turns that someone asked for are running on a task. */
  countTurns(task: string): number {
    return this.#jobs().filter(({ phase, turn }) => phase === 'running' && turn?.task === task && !turn.automatic)
      .length;
  }

  /** Does nothing for an agent that has been removed, or while the host is stopping. */
  async withRuntime(agent: string, work: () => Promise<void>): Promise<void> {
    if (this.#placed.includes(agent) && !this.#draining) await this.#queueFor(agent).supervisor.withRuntime(work);
  }

  activity(): ActivityReport[] {
    return this.#jobs().flatMap((job) => (job.isClaimed && job.phase === 'running' ? [job.activity()] : []));
  }

  /** A turn whose outcome is waiting for an unreachable relay must not count as stalled. */
  onRelayUnreachable(): void {
    for (const job of this.#jobs()) if (job.phase === 'posting') job.recordProgress(null);
  }

  /** Stops claiming work, gives running turns `graceMs` to finish, releases the rest and stops every runtime. */
  async drain(graceMs: number): Promise<void> {
    const { clock, onChange } = this.#deps;
    this.#draining = true;
    onChange();
    await settlesWithin(clock, graceMs, this.#whenDrained());
    for (const { supervisor } of this.#queues.values()) supervisor.stopped = true;
    await Promise.all([...this.#queues.values()].map((queue) => queue.halt()));
    await settlesWithin(clock, FINAL_POSTS_TIMEOUT_MS, this.#whenDrained());
  }

  #whenDrained(): Promise<void> {
    return new Promise((resolve) => {
      this.#onDrained.push(resolve);
      this.#checkDrained();
    });
  }

  #checkDrained(): void {
    if (this.#jobs().every(({ phase }) => phase === 'stuck'))
      for (const resolve of this.#onDrained.splice(0)) resolve();
  }

  /** Reloads each agent's settings, and stops the runtimes of agents that were removed, stopped or changed. */
  #syncAgents(agents: NonNullable<HeartbeatReply['agents']>): void {
    const active = new Set(agents.filter(({ stopped }) => !stopped).map(({ pubkey }) => pubkey));
    this.#reportRemovals(agents.map(({ pubkey }) => pubkey));
    this.#confinement = {};
    for (const { pubkey } of agents) {
      try {
        const queue = this.#queueFor(pubkey);
        const agent = this.#deps.loadAgent(pubkey);
        this.#confinement[pubkey] = confinementOf(agent);
        queue.applySettings(agent);
      } catch (err) {
        this.#deps.log.error({ err, agent: pubkey }, "Cannot read an agent's file.");
      }
    }
    for (const [pubkey, queue] of this.#queues) {
      const stopped = !active.has(pubkey);
      if (stopped === queue.supervisor.stopped) continue;
      queue.supervisor.stopped = stopped;
      if (stopped) void queue.halt();
      else queue.supervisor.updateTimers();
    }
    this.#placed = agents.map(({ pubkey }) => pubkey);
    this.#removeUnusedSandboxes().catch((err: unknown) =>
      this.#deps.log.warn({ err }, "Cannot delete a removed agent's sandbox."),
    );
    // A daily limit may have been reached or raised.
    this.#deps.onChange();
  }

  #reportRemovals(placed: string[]): void {
    for (const pubkey of this.#placed) {
      if (placed.includes(pubkey) || this.runningTurns(pubkey).length === 0) continue;
      this.#deps.onRemovedInTurn?.(this.#queueFor(pubkey).supervisor.agent?.name ?? pubkey);
    }
  }

  /** A removed agent's processes must have ended first. More agents may be added or removed meanwhile. */
  async #removeUnusedSandboxes(): Promise<void> {
    const removed = [...this.#queues.keys()].filter((pubkey) => !this.#placed.includes(pubkey));
    await Promise.all(removed.map((pubkey) => this.#queueFor(pubkey).halt()));
    const others = [...this.#queues.keys()].filter((pubkey) => !removed.includes(pubkey));
    await this.#deps.removeSandboxesExcept?.([...this.#placed, ...others]);
  }

  #runCommand(command: Command): Promise<unknown> {
    return (hostActions as readonly Action[]).includes(command.action)
      ? this.#deps.runHostCommand(command)
      : runAgentCommand(this.#queueFor(command.target), command, this.#deps);
  }

  #jobs(): Job[] {
    return [...this.#queues.values()].flatMap(({ jobs }) => jobs);
  }

  #queueFor(pubkey: string): TurnQueue {
    const onChange = (): void => {
      this.#checkDrained();
      this.#deps.onChange();
    };
    const queue = this.#queues.get(pubkey) ?? new TurnQueue(pubkey, { ...this.#deps, onChange });
    this.#queues.set(pubkey, queue);
    return queue;
  }
}
