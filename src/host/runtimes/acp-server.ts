// One process that speaks ACP, from its handshake to its end.
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { messageOf } from '../../protocol/errors.ts';
import type { Turn } from '../../protocol/internal.ts';
import { formatSpan, MINUTE, SECOND } from '../../protocol/time.ts';
import { onAbort, settlesWithin } from '../clock.ts';
import { buildPrompt } from '../prompt.ts';
import { type Session, Sessions } from './acp-sessions.ts';
import { Transcript } from './acp-transcript.ts';
import { mcpServersOf } from './environment.ts';
import { choose, isGranted } from './permissions.ts';
import { describeExit, type RuntimeParts, type RuntimeProcess } from './process.ts';
import type { TurnControl, TurnEnd } from './runtime.ts';

const HANDSHAKE_TIMEOUT = 2 * MINUTE;
/** How long a runtime has to honour a cancel, or to exit once it has hung up, before it is ended. */
const PATIENCE = 2 * SECOND;

interface Prompting extends TurnControl {
  transcript: Transcript;
}

function describeError(error: unknown): string {
  if (!(error instanceof acp.RequestError)) return messageOf(error);
  return `${error.message} (${error.code})${error.data ? ` ${JSON.stringify(error.data)}` : ''}`;
}

export class AcpServer {
  readonly process: RuntimeProcess;
  /** Resolves after the handshake. If that fails, it rejects once the process is gone. */
  readonly ready: Promise<Sessions>;
  isReady = false;
  readonly #parts: RuntimeParts;
  readonly #connection: acp.ClientConnection;
  /** The turns that wait for a prompt's end, by session. */
  readonly #prompts = new Map<string, Prompting>();
  /** Set when the process is ended for one turn's sake, which is no fault of the others. */
  #sacrificed = false;

  constructor(process: RuntimeProcess, parts: RuntimeParts) {
    this.process = process;
    this.#parts = parts;
    this.#connection = acp
      .client({ name: 'wilco' })
      .onNotification('session/update', ({ params }) => this.#onUpdate(params))
      .onRequest('session/request_permission', ({ params }) => ({ outcome: this.#decide(params) }))
      .connect(acp.ndJsonStream(Writable.toWeb(process.stdin), Readable.toWeb(process.stdout)));
    void process.gone.then(() => this.#connection.close());
    void this.#connection.closed.then(async () => {
      if (!(await settlesWithin(parts.clock, PATIENCE, process.gone))) await process.end();
    });
    this.ready = this.#shakeHands();
  }

  get isOver(): boolean {
    return this.process.isOver || this.#connection.signal.aborted;
  }

  async run(turn: Turn, control: TurnControl): Promise<TurnEnd> {
    const prompting = { ...control, transcript: new Transcript() };
    const work = this.ready.then((sessions) =>
      sessions
        .use(turn.thread, (session) => this.#prompt(session, turn, prompting))
        .catch(async (error) => Promise.reject(await this.#failure('the runtime failed', error))),
    );
    let interruption: Promise<void> | undefined;
    const callOff = onAbort(control.signal, () => {
      interruption = this.#interrupt(prompting, work);
    });
    const [end] = await Promise.allSettled([work]);
    callOff();
    await interruption;
    // Some runtimes say `end_turn` when cancelled, with half an answer.
    if (interruption || (end.status === 'rejected' && this.#sacrificed)) return { type: 'released' };
    return work;
  }

  async #shakeHands(): Promise<Sessions> {
    const { agent } = this.#connection;
    const { clock, log, onChange } = this.#parts;
    try {
      await this.process.recorded;
      const hello = agent.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      if (!(await settlesWithin(clock, HANDSHAKE_TIMEOUT, hello))) {
        throw new Error(`it did not answer as an ACP server within ${formatSpan(HANDSHAKE_TIMEOUT)}`);
      }
      const { protocolVersion, agentCapabilities } = await hello;
      if (protocolVersion !== acp.PROTOCOL_VERSION) throw new Error(`it speaks version ${protocolVersion} of ACP`);
      this.isReady = true;
      onChange();
      const canClose = Boolean(agentCapabilities?.sessionCapabilities?.close);
      return new Sessions(agent, {
        cwd: this.#parts.agent.cwd,
        canClose,
        log,
        mcpServers: (thread) => mcpServersOf(this.#parts.home, this.#parts.agent, thread),
      });
    } catch (error) {
      const failure = await this.#failure('the runtime cannot start', error);
      await this.process.end();
      throw failure;
    }
  }

  async #prompt(session: Session, turn: Turn, prompting: Prompting): Promise<TurnEnd> {
    if (prompting.signal.aborted) return { type: 'released' };
    const text = buildPrompt(this.#parts.agent, turn, session.memoryOf(turn.agent));
    this.#prompts.set(session.id, prompting);
    prompting.onProgress(null);
    try {
      const request: acp.PromptRequest = { sessionId: session.id, prompt: [{ type: 'text', text }] };
      const { stopReason } = await this.#connection.agent.request('session/prompt', request);
      const end = prompting.transcript.end(stopReason);
      if (end.type === 'text') session.remember(turn, end.text);
      return end;
    } finally {
      this.#prompts.delete(session.id);
    }
  }

  async #interrupt(prompting: Prompting, work: Promise<unknown>): Promise<void> {
    const { census, clock, log } = this.#parts;
    // A cancel can orphan a tool's processes, so they are counted first.
    await census.take();
    const sessionId = [...this.#prompts].find(([, candidate]) => candidate === prompting)?.[0];
    if (sessionId !== undefined) {
      this.#connection.agent
        .notify('session/cancel', { sessionId })
        .catch((err) => log.debug({ err }, 'Cannot cancel.'));
    }
    const obeyed = await settlesWithin(clock, PATIENCE, work);
    // Codex obeys and leaves its tool running, which is worth ending the process for if no other turn suffers.
    if (obeyed && (prompting.transcript.tool === null || this.#prompts.size > 0)) return;
    this.#sacrificed = true;
    await this.process.end();
  }

  /** A broken connection says little, so the way in which the process ended is told instead. */
  async #failure(what: string, error: unknown): Promise<Error> {
    const cause = this.#connection.signal.aborted
      ? `it ${describeExit(await this.process.gone)}`
      : describeError(error);
    return new Error(this.process.withErrors(`${what}: ${cause}`));
  }

  #onUpdate({ sessionId, update }: acp.SessionNotification): void {
    const prompting = this.#prompts.get(sessionId);
    prompting?.transcript.add(update);
    prompting?.onProgress(prompting.transcript.tool);
  }

  #decide({ sessionId, toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionOutcome {
    const { agent, home, log } = this.#parts;
    const prompting = this.#prompts.get(sessionId);
    if (!prompting || prompting.signal.aborted) return { outcome: 'cancelled' };
    const call = prompting.transcript.toolCall(toolCall);
    try {
      if (isGranted(call, agent.cwd, home.dir)) return choose(options, true);
      log.info({ tool: call.title }, "Rejected a tool call that is no read or edit in the agent's directory.");
    } catch (err) {
      log.warn({ err, tool: call.title }, 'Rejected a tool call whose path cannot be followed.');
    }
    return choose(options, false);
  }
}
