// One process that speaks ACP, from its handshake to its end.
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { formatSpan, MINUTE, SECOND } from '../../../protocol/time.ts';
import { onAbort, settlesWithin } from '../../core/clock.ts';
import { environmentOf } from '../environment.ts';
import { RuntimeFailure } from '../failures.ts';
import { describeExit, isNotFound, type RuntimeParts, type RuntimeProcess } from '../process/process.ts';
import type { TurnControl, TurnEnd } from '../runtime.ts';
import { Sessions } from './sessions.ts';
import { AcpTurn, describeError, failureOf } from './turn.ts';

const HANDSHAKE_TIMEOUT = 2 * MINUTE;
const PING_TIMEOUT = 5 * SECOND;
/** How long a runtime has to honour a cancel, or to exit once it has hung up, before it is ended. */
const PATIENCE = 2 * SECOND;
/** The same, when its end would cut other turns short. */
const SHARED_PATIENCE = 10 * SECOND;

export type Work = (sessions: Sessions, turn: AcpTurn) => Promise<TurnEnd>;

export class AcpServer {
  readonly process: RuntimeProcess;
  /** Resolves after the handshake. If that fails, it rejects once the process is gone. */
  readonly ready: Promise<Sessions>;
  readonly #parts: RuntimeParts;
  readonly #connection: acp.ClientConnection;
  readonly #turns = new Set<AcpTurn>();
  #sessions: Sessions | undefined;
  /** Set when the host ends the process, which is no death, and no fault of any turn. */
  #dismissed = false;

  constructor(process: RuntimeProcess, parts: RuntimeParts) {
    this.process = process;
    this.#parts = parts;
    this.#connection = acp
      .client({ name: 'wilco' })
      .onNotification('session/update', ({ params: { sessionId, update } }) => {
        this.#sessions?.noteUpdate(sessionId);
        this.#turnIn(sessionId)?.onUpdate(update);
      })
      .onRequest('session/request_permission', async ({ params }) => ({
        outcome: (await this.#turnIn(params.sessionId)?.decide(params)) ?? { outcome: 'cancelled' },
      }))
      .connect(acp.ndJsonStream(Writable.toWeb(process.stdin), Readable.toWeb(process.stdout)));
    void process.gone.then((exit) => {
      this.#connection.close();
      if (this.isReady && !this.#dismissed) parts.onDeath(process.withErrors(`the runtime ${describeExit(exit)}`));
    });
    void this.#connection.closed.then(async () => {
      if (!(await settlesWithin(parts.clock, PATIENCE, process.gone))) await process.end();
    });
    this.ready = this.#shakeHands();
  }

  get isReady(): boolean {
    return this.#sessions !== undefined;
  }

  get isOver(): boolean {
    return this.process.isOver || this.#connection.signal.aborted;
  }

  end(): Promise<void> {
    this.#dismissed ||= !this.isOver;
    return this.process.end();
  }

  /** ACP has no ping. A server must refuse a method that it does not know, and a frozen one cannot. */
  async answers(): Promise<boolean> {
    const refusal = this.#connection.agent.request('_wilco/ping', {});
    return (await settlesWithin(this.#parts.clock, PING_TIMEOUT, refusal)) && !this.isOver;
  }

  async run(control: TurnControl, work: Work): Promise<TurnEnd> {
    const turn = new AcpTurn(this.#connection.agent, this.#parts, control);
    this.#turns.add(turn);
    const done = this.ready.then((sessions) =>
      work(sessions, turn).catch(async (error) => Promise.reject(await this.#failure(error))),
    );
    let interruption: Promise<void> | undefined;
    const callOff = onAbort(control.signal, () => {
      interruption = this.#interrupt(turn, done);
    });
    const [end] = await Promise.allSettled([done]);
    callOff();
    await interruption;
    this.#turns.delete(turn);
    return interruption || (end.status === 'rejected' && this.#dismissed) ? { type: 'released' } : done;
  }

  #turnIn(sessionId: string): AcpTurn | undefined {
    return [...this.#turns].find(({ session }) => session?.id === sessionId);
  }

  async #shakeHands(): Promise<Sessions> {
    const { agent } = this.#connection;
    try {
      await this.process.recorded;
      const hello = agent.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      if (!(await settlesWithin(this.#parts.clock, HANDSHAKE_TIMEOUT, hello))) {
        throw new Error(`it did not answer as an ACP server within ${formatSpan(HANDSHAKE_TIMEOUT)}`);
      }
      const greeting = await hello;
      const { protocolVersion } = greeting;
      if (protocolVersion !== acp.PROTOCOL_VERSION) throw new Error(`it speaks version ${protocolVersion} of ACP`);
      this.#sessions = new Sessions(agent, greeting, this.#parts);
      this.#parts.onChange();
      return this.#sessions;
    } catch (error) {
      const failure = await this.#failureToStart(error);
      await this.process.end();
      if (failure.fault === 'start' && !this.#dismissed) this.#parts.onDeath(failure.message);
      throw failure;
    }
  }

  async #interrupt(turn: AcpTurn, work: Promise<unknown>): Promise<void> {
    const { processTracker, clock, log } = this.#parts;
    const isShared = (): boolean => [...this.#turns].some(({ control }) => !control.signal.aborted);
    // A cancel can orphan a tool's processes, so they are counted first.
    await processTracker.take();
    if (turn.session) {
      this.#connection.agent
        .notify('session/cancel', { sessionId: turn.session.id })
        .catch((err) => log.debug({ err }, 'Cannot cancel.'));
    }
    const obeyed = await settlesWithin(clock, isShared() ? SHARED_PATIENCE : PATIENCE, work);
    // Codex obeys and leaves its tool running, which is worth ending the process for if no turn or session is lost.
    if (!obeyed || (turn.tool !== null && !isShared() && this.#sessions?.canResume)) await this.end();
  }

  /** A broken connection says little, so the way in which the process ended is told instead. */
  async #failure(error: unknown): Promise<RuntimeFailure> {
    const { process } = this;
    if (this.#connection.signal.aborted)
      return new RuntimeFailure(
        'death',
        process.withErrors(`the runtime failed: it ${describeExit(await process.gone)}`),
      );
    const { fault, message } = failureOf(error);
    // Only an error that is not understood needs the log, which may name the reset of an earlier limit.
    return new RuntimeFailure(fault, fault === 'other' ? process.withErrors(message) : message);
  }

  async #failureToStart(error: unknown): Promise<RuntimeFailure> {
    const { home, agent } = this.#parts;
    const exit = this.#connection.signal.aborted ? await this.process.gone : undefined;
    const isMissing = exit !== undefined && isNotFound(exit);
    const cause = exit ? `it ${describeExit(exit)}` : describeError(error);
    const message = this.process.withErrors(`the runtime cannot start: ${cause}`);
    return isMissing
      ? new RuntimeFailure('missing', `${message} (the PATH was ${environmentOf(home, agent).PATH})`)
      : new RuntimeFailure('start', message);
  }
}
