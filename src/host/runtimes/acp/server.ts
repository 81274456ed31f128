// One ACP server process, from its handshake to its exit.
import * as acp from '@agentclientprotocol/sdk';
import { formatSpan, MINUTE, SECOND } from '../../../protocol/time.ts';
import { onAbort, settlesWithin } from '../../core/clock.ts';
import { OneAtATime } from '../../core/one-at-a-time.ts';
import { runtimeEnvironment } from '../environment.ts';
import { RuntimeFailure } from '../failures.ts';
import {
  describeExit,
  isCommandNotFound,
  type ProcessExit,
  type RuntimeDeps,
  type RuntimeProcess,
} from '../process/process.ts';
import type { BriefedTurn, TurnControl, TurnEnd } from '../runtime.ts';
import { Background } from './background/background.ts';
import { causeOf, toRuntimeFailure, withLastWords } from './errors.ts';
import { askElicitation } from './questions.ts';
import { Router } from './router.ts';
import { Sessions } from './sessions.ts';
import { ThreadTurn } from './thread-turn.ts';
import { AcpTurn } from './turn.ts';
import { connect } from './wire/connect.ts';
import { readOutput } from './wire/read-output.ts';

const HANDSHAKE_TIMEOUT_MS = 2 * MINUTE;
const PING_TIMEOUT_MS = 5 * SECOND;
/** How long a runtime has to act on a cancel, or to exit after closing its connection, before it is killed. */
const GRACE_MS = 2 * SECOND;
/** The grace period when killing the runtime would interrupt other turns. */
const SHARED_GRACE_MS = 10 * SECOND;

const CLIENT_CAPABILITIES: acp.ClientCapabilities = {
  elicitation: { form: {} },
  session: { notices: {} },
  // Claude and Codex report their background work only to a client that asks for JetBrains's extension.
  _meta: { terminal_output: true, jetbrains: { air: { version: 1, capabilities: ['asyncTasks'] } } },
};

const DAMAGED: TurnEnd = {
  type: 'error',
  detail: "a part of the runtime's output was unreadable, so its answer may be incomplete and was not posted",
  retry: true,
};

export type TurnWork = (sessions: Sessions, turn: AcpTurn) => Promise<TurnEnd>;

export class AcpServer {
  readonly process: RuntimeProcess;
  /** Resolves after the handshake. If the handshake fails, rejects once the process has exited. */
  readonly ready: Promise<Sessions>;
  readonly #deps: RuntimeDeps;
  readonly #connection: acp.ClientConnection;
  readonly #turns = new Set<AcpTurn>();
  /** For each turn, aborts if a part of its output is lost. */
  readonly #damage = new WeakMap<AcpTurn, AbortController>();
  readonly #background: Background;
  readonly #oneAtATime = new OneAtATime();
  #sessions: Sessions | undefined;
  /** Set when the host stops the process. That exit is not a crash, and does not count against any turn. */
  #stoppedByHost = false;

  constructor(process: RuntimeProcess, deps: RuntimeDeps) {
    this.process = process;
    this.#deps = deps;
    this.#background = new Background({ ...deps, cancel: (sessionId) => this.#cancel(sessionId) });
    this.#connection = this.#connect();
    void process.exited.then((exit) => {
      this.#connection.close();
      this.#background.onExit();
      if (this.isReady && !this.#stoppedByHost) deps.onDeath(this.#explainExit('the runtime', exit));
    });
    void this.#connection.closed.then(async () => {
      if (!(await settlesWithin(deps.clock, GRACE_MS, process.exited))) await process.end();
    });
    this.ready = this.#handshake();
  }

  get isReady(): boolean {
    return this.#sessions !== undefined;
  }

  get isClosed(): boolean {
    return this.process.isEnding || this.#connection.signal.aborted;
  }

  get hasBackgroundWork(): boolean {
    return this.#background.isBusy;
  }

  end(): Promise<void> {
    this.#stoppedByHost ||= !this.isClosed;
    return this.process.end();
  }

  /** ACP has no ping, so this calls an unknown method: a live server must refuse it, and a frozen server cannot. */
  async responds(): Promise<boolean> {
    const refusal = this.#connection.agent.request('_wilco/ping', {});
    return (await settlesWithin(this.#deps.clock, PING_TIMEOUT_MS, refusal)) && !this.isClosed;
  }

  async runTurn(turn: BriefedTurn, control: TurnControl): Promise<TurnEnd> {
    try {
      return await this.run(control, (sessions, acpTurn) => new ThreadTurn(this.#deps, sessions, acpTurn, turn).run());
    } catch (error) {
      // The same request would be refused again, and says nothing about the runtime's health.
      if (error instanceof RuntimeFailure && error.kind === 'refused')
        return { type: 'error', detail: error.message, retry: false };
      throw error;
    }
  }

  async run(given: TurnControl, work: TurnWork): Promise<TurnEnd> {
    const damage = new AbortController();
    const control = { ...given, signal: AbortSignal.any([given.signal, damage.signal]) };
    const turn = new AcpTurn({ ...this.#deps, server: this.#connection.agent, background: this.#background }, control);
    this.#turns.add(turn);
    this.#damage.set(turn, damage);
    const done = this.ready.then((sessions) =>
      this.#work(sessions, turn, work).catch(async (error) =>
        Promise.reject(await this.#toTurnFailure(error, control)),
      ),
    );
    let interruption: Promise<void> | undefined;
    const removeListener = onAbort(control.signal, () => {
      interruption = this.#interrupt(turn, done);
    });
    const [end] = await Promise.allSettled([done]);
    removeListener();
    await interruption;
    this.#turns.delete(turn);
    // A process that dies in mid-frame is reported as dead.
    const hasDied = end.status === 'rejected' && this.isClosed && !this.#stoppedByHost;
    if (interruption && !given.signal.aborted) return hasDied ? done : DAMAGED;
    return interruption || (end.status === 'rejected' && this.#stoppedByHost) ? { type: 'released' } : done;
  }

  #connect(): acp.ClientConnection {
    const { stdin, stdout } = this.process;
    const { home, log } = this.#deps;
    const router = new Router({
      ...this.#deps,
      turns: this.#turns,
      background: this.#background,
      sessions: () => this.#sessions,
      onDamage: (turn) => this.#damage.get(turn)?.abort(),
    });
    return acp
      .client({ name: 'wilco' })
      .onRequest('session/request_permission', async ({ params }) => ({
        outcome: (await router.serve(params.sessionId, (it) => it.decide(params))) ?? { outcome: 'cancelled' },
      }))
      .onRequest('elicitation/create', ({ params, signal }) => {
        const sessionId = 'sessionId' in params ? String(params.sessionId) : '';
        return (
          router.serve(sessionId, ({ control }) => askElicitation(params, control, signal)) ?? { action: 'cancel' }
        );
      })
      .connect(connect(stdin, readOutput(stdout, home.path('run'), log), router, log));
  }

  async #work(sessions: Sessions, turn: AcpTurn, work: TurnWork): Promise<TurnEnd> {
    const { signal, onProgress } = turn.control;
    if (!sessions.quirks.hasOneSession) return work(sessions, turn);
    if (this.#oneAtATime.isTaken) onProgress('another thread, since this runtime takes one at a time');
    return (await this.#oneAtATime.run(signal, () => work(sessions, turn))) ?? { type: 'released' };
  }

  #cancel(sessionId: string): void {
    this.#connection.agent
      .notify('session/cancel', { sessionId })
      .catch((err) => this.#deps.log.debug({ err }, 'Cannot send the cancel to the runtime.'));
  }

  async #handshake(): Promise<Sessions> {
    const { agent } = this.#connection;
    try {
      await this.process.recorded;
      const initializing = agent.request('initialize', {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientCapabilities: CLIENT_CAPABILITIES,
      });
      if (!(await settlesWithin(this.#deps.clock, HANDSHAKE_TIMEOUT_MS, initializing))) {
        throw new Error(`it did not answer as an ACP server within ${formatSpan(HANDSHAKE_TIMEOUT_MS)}`);
      }
      const response = await initializing;
      const { protocolVersion } = response;
      if (protocolVersion !== acp.PROTOCOL_VERSION) throw new Error(`it speaks version ${protocolVersion} of ACP`);
      this.#sessions = new Sessions(agent, response, this.#deps, this.#background);
      this.#deps.onChange();
      return this.#sessions;
    } catch (error) {
      const failure = await this.#toStartFailure(error);
      await this.process.end();
      if (failure.kind === 'start' && !this.#stoppedByHost) this.#deps.onDeath(failure.message);
      throw failure;
    }
  }

  async #interrupt(turn: AcpTurn, work: Promise<unknown>): Promise<void> {
    const { processTracker, clock } = this.#deps;
    const isShared = (): boolean =>
      this.hasBackgroundWork || [...this.#turns].some(({ control }) => !control.signal.aborted);
    // A cancel can orphan a tool's processes, so record them first.
    await processTracker.refresh();
    if (turn.listener) this.#cancel(turn.listener.options.session.id);
    const cancelled = await settlesWithin(clock, isShared() ? SHARED_GRACE_MS : GRACE_MS, work);
    // Codex cancels but leaves its tool running. Stop the process to kill the tool, if that loses no turn or session.
    if (!cancelled || (turn.tool !== null && !isShared() && this.#sessions?.canResume)) await this.end();
  }

  /** What a process wrote before it was killed has nothing to do with why. */
  #explainExit(subject: string, exit: ProcessExit): string {
    const sentence = `${subject} ${describeExit(exit)}`;
    return exit.signal === 'SIGKILL' ? sentence : withLastWords(sentence, this.process.stderrTail);
  }

  /** A broken connection says little, so this reports how the process exited instead. The details go to the log. */
  async #toTurnFailure(error: unknown, { note }: TurnControl): Promise<RuntimeFailure> {
    const failure = this.#connection.signal.aborted
      ? new RuntimeFailure('death', this.#explainExit('the runtime failed: it', await this.process.exited))
      : toRuntimeFailure(error);
    const { stderrTail } = this.process;
    if (failure.raw) note('session', `the runtime's error: ${failure.raw}`);
    if (stderrTail !== '') note('session', `the end of its standard error: ${stderrTail}`);
    return failure;
  }

  async #toStartFailure(error: unknown): Promise<RuntimeFailure> {
    const { home, agent } = this.#deps;
    const exit = this.#connection.signal.aborted ? await this.process.exited : undefined;
    const isMissing = exit !== undefined && isCommandNotFound(exit);
    const cause = exit ? `it ${describeExit(exit)}` : causeOf(error);
    const message = withLastWords(`the runtime cannot start: ${cause}`, this.process.stderrTail);
    return isMissing
      ? new RuntimeFailure('missing', `${message} (the PATH was ${runtimeEnvironment(home, agent).PATH})`)
      : new RuntimeFailure('start', message);
  }
}
