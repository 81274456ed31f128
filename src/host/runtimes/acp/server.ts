// One ACP server process, from its handshake to its exit.
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { formatSpan, MINUTE, SECOND } from '../../../protocol/time.ts';
import { onAbort, settlesWithin } from '../../core/clock.ts';
import { runtimeEnvironment } from '../environment.ts';
import { RuntimeFailure } from '../failures.ts';
import { describeExit, isCommandNotFound, type RuntimeDeps, type RuntimeProcess } from '../process/process.ts';
import type { TurnControl, TurnEnd } from '../runtime.ts';
import { askElicitation } from './questions.ts';
import { Sessions } from './sessions.ts';
import { AcpTurn, formatAcpError, toRuntimeFailure } from './turn.ts';

const HANDSHAKE_TIMEOUT_MS = 2 * MINUTE;
const PING_TIMEOUT_MS = 5 * SECOND;
/** How long a runtime has to act on a cancel, or to exit after closing its connection, before it is killed. */
const GRACE_MS = 2 * SECOND;
/** The grace period when killing the runtime would interrupt other turns. */
const SHARED_GRACE_MS = 10 * SECOND;

export type TurnWork = (sessions: Sessions, turn: AcpTurn) => Promise<TurnEnd>;

export class AcpServer {
  readonly process: RuntimeProcess;
  /** Resolves after the handshake. If the handshake fails, rejects once the process has exited. */
  readonly ready: Promise<Sessions>;
  readonly #deps: RuntimeDeps;
  readonly #connection: acp.ClientConnection;
  readonly #turns = new Set<AcpTurn>();
  #sessions: Sessions | undefined;
  /** Set when the host stops the process. That exit is not a crash, and does not count against any turn. */
  #stoppedByHost = false;

  constructor(process: RuntimeProcess, deps: RuntimeDeps) {
    this.process = process;
    this.#deps = deps;
    this.#connection = acp
      .client({ name: 'wilco' })
      .onNotification('session/update', ({ params: { sessionId, update } }) => {
        this.#sessions?.recordUpdate(sessionId);
        this.#findTurn(sessionId)?.onUpdate(update);
      })
      .onRequest('session/request_permission', async ({ params }) => ({
        outcome: (await this.#findTurn(params.sessionId)?.decide(params)) ?? { outcome: 'cancelled' },
      }))
      .onRequest('elicitation/create', ({ params, signal }) => {
        const turn = 'sessionId' in params ? this.#findTurn(String(params.sessionId)) : undefined;
        return turn ? askElicitation(params, turn.control, signal) : { action: 'cancel' };
      })
      .connect(acp.ndJsonStream(Writable.toWeb(process.stdin), Readable.toWeb(process.stdout)));
    void process.exited.then((exit) => {
      this.#connection.close();
      if (this.isReady && !this.#stoppedByHost) deps.onDeath(process.withStderr(`the runtime ${describeExit(exit)}`));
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

  end(): Promise<void> {
    this.#stoppedByHost ||= !this.isClosed;
    return this.process.end();
  }

  /** ACP has no ping, so this calls an unknown method: a live server must refuse it, and a frozen server cannot. */
  async responds(): Promise<boolean> {
    const refusal = this.#connection.agent.request('_wilco/ping', {});
    return (await settlesWithin(this.#deps.clock, PING_TIMEOUT_MS, refusal)) && !this.isClosed;
  }

  async run(control: TurnControl, work: TurnWork): Promise<TurnEnd> {
    const turn = new AcpTurn(this.#connection.agent, this.#deps, control);
    this.#turns.add(turn);
    const done = this.ready.then((sessions) =>
      work(sessions, turn).catch(async (error) => Promise.reject(await this.#toTurnFailure(error))),
    );
    let interruption: Promise<void> | undefined;
    const removeListener = onAbort(control.signal, () => {
      interruption = this.#interrupt(turn, done);
    });
    const [end] = await Promise.allSettled([done]);
    removeListener();
    await interruption;
    this.#turns.delete(turn);
    return interruption || (end.status === 'rejected' && this.#stoppedByHost) ? { type: 'released' } : done;
  }

  #findTurn(sessionId: string): AcpTurn | undefined {
    return [...this.#turns].find(({ session }) => session?.id === sessionId);
  }

  async #handshake(): Promise<Sessions> {
    const { agent } = this.#connection;
    try {
      await this.process.recorded;
      const initializing = agent.request('initialize', {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientCapabilities: { elicitation: { form: {} }, session: { notices: {} }, _meta: { terminal_output: true } },
      });
      if (!(await settlesWithin(this.#deps.clock, HANDSHAKE_TIMEOUT_MS, initializing))) {
        throw new Error(`it did not answer as an ACP server within ${formatSpan(HANDSHAKE_TIMEOUT_MS)}`);
      }
      const response = await initializing;
      const { protocolVersion } = response;
      if (protocolVersion !== acp.PROTOCOL_VERSION) throw new Error(`it speaks version ${protocolVersion} of ACP`);
      this.#sessions = new Sessions(agent, response, this.#deps);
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
    const { processTracker, clock, log } = this.#deps;
    const isShared = (): boolean => [...this.#turns].some(({ control }) => !control.signal.aborted);
    // A cancel can orphan a tool's processes, so record them first.
    await processTracker.refresh();
    if (turn.session) {
      this.#connection.agent
        .notify('session/cancel', { sessionId: turn.session.id })
        .catch((err) => log.debug({ err }, 'Cannot send the cancel to the runtime.'));
    }
    const cancelled = await settlesWithin(clock, isShared() ? SHARED_GRACE_MS : GRACE_MS, work);
    // Codex cancels but leaves its tool running. Stop the process to kill the tool, if that loses no turn or session.
    if (!cancelled || (turn.tool !== null && !isShared() && this.#sessions?.canResume)) await this.end();
  }

  /** A broken connection says little, so this reports how the process exited instead. */
  async #toTurnFailure(error: unknown): Promise<RuntimeFailure> {
    const { process } = this;
    if (this.#connection.signal.aborted)
      return new RuntimeFailure(
        'death',
        process.withStderr(`the runtime failed: it ${describeExit(await process.exited)}`),
      );
    const { kind, message } = toRuntimeFailure(error);
    // Add standard error only to an unrecognised error, because it may mention the reset time of an earlier limit.
    return new RuntimeFailure(kind, kind === 'other' ? process.withStderr(message) : message);
  }

  async #toStartFailure(error: unknown): Promise<RuntimeFailure> {
    const { home, agent } = this.#deps;
    const exit = this.#connection.signal.aborted ? await this.process.exited : undefined;
    const isMissing = exit !== undefined && isCommandNotFound(exit);
    const cause = exit ? `it ${describeExit(exit)}` : formatAcpError(error);
    const message = this.process.withStderr(`the runtime cannot start: ${cause}`);
    return isMissing
      ? new RuntimeFailure('missing', `${message} (the PATH was ${runtimeEnvironment(home, agent).PATH})`)
      : new RuntimeFailure('start', message);
  }
}
