// Any ACP server as a runtime: one process an agent, started when it is needed and again after it has died.
import { picturesOf } from '../../../home/attachments.ts';
import { MINUTE } from '../../../protocol/time.ts';
import { onAbort } from '../../core/clock.ts';
import { checkLaunchable, type RuntimeParts, RuntimeProcess } from '../process/process.ts';
import { inPlaceOfShell } from '../process/shell.ts';
import { buildPrompt, coreOf, filesOf, unseenIn } from '../prompt.ts';
import {
  ASLEEP,
  type BriefedTurn,
  type Runtime,
  type RuntimeState,
  type TurnControl,
  type TurnEnd,
} from '../runtime.ts';
import { remember, seenBy } from './record.ts';
import type { AcpServer } from './server.ts';

const PROBE = 'This only checks that you can be reached. Use no tool, and reply with the word OK.';
/** Longer than any runtime takes to give up on a provider that refuses it. */
const PROBE_TIMEOUT = 10 * MINUTE;

export class AcpRuntime implements Runtime {
  readonly #parts: RuntimeParts;
  #server: AcpServer | undefined;
  /** Turns that begin together share one launch. */
  #launching: Promise<AcpServer> | undefined;

  constructor(parts: RuntimeParts) {
    this.#parts = parts;
  }

  state(): RuntimeState {
    if (!this.#server) return ASLEEP;
    return { status: this.#server.isReady ? 'running' : 'starting', pid: this.#server.process.pid };
  }

  async start(signal: AbortSignal): Promise<void> {
    const server = await this.#serve();
    const callOff = onAbort(signal, () => void server.end());
    await server.ready.finally(callOff);
  }

  async ping(): Promise<string> {
    const { clock, agent } = this.#parts;
    const [server, began] = [this.#server, clock.now()];
    if (await server?.answers()) return `the runtime answered in ${Math.round(clock.now() - began)} ms`;
    throw new Error(`the runtime does not answer. \`wilco agents restart ${agent.name}\` replaces it.`);
  }

  async probe(signal: AbortSignal): Promise<void> {
    const ignore = (): void => undefined;
    const approve = async (): Promise<boolean> => false;
    const limit = new AbortController();
    const callOffs = [
      onAbort(signal, () => limit.abort()),
      this.#parts.clock.after(PROBE_TIMEOUT, () => limit.abort()),
    ];
    const control = { signal: limit.signal, approve, note: ignore, onProgress: ignore, onUsage: ignore };
    try {
      const server = await this.#serve();
      await server.run(control, (sessions, turn) =>
        sessions.useScratch((session) => turn.converse(session, { text: PROBE })),
      );
    } finally {
      for (const callOff of callOffs) callOff();
    }
  }

  async run(turn: BriefedTurn, control: TurnControl): Promise<TurnEnd> {
    return (await this.#serve()).run(control, (sessions, acpTurn) =>
      sessions.use(turn, control.note, async (session) => {
        const seen = seenBy(session, turn.agent);
        const files = sessions.takesImages ? unseenIn(turn, seen).flatMap((item) => filesOf(turn, item)) : [];
        const end = await acpTurn.converse(session, {
          text: buildPrompt(this.#parts.agent, turn, seen),
          pictures: await picturesOf(files),
          folder: turn.briefing?.folder,
          secret: coreOf(turn)[0]?.core,
        });
        if (end.type === 'text') remember(session, turn, end.text);
        return end;
      }),
    );
  }

  async end(): Promise<void> {
    await this.#server?.end();
  }

  async #serve(): Promise<AcpServer> {
    if (this.#server && !this.#server.isOver) return this.#server;
    this.#launching ??= this.#launch().finally(() => {
      this.#launching = undefined;
    });
    return this.#launching;
  }

  async #launch(): Promise<AcpServer> {
    const { agent, onChange } = this.#parts;
    // The protocol's schemas are slow to build, and most commands never need them.
    const { AcpServer } = await import('./server.ts');
    await this.#server?.process.gone;
    checkLaunchable(this.#parts);
    const process = await RuntimeProcess.launch(this.#parts, inPlaceOfShell(agent.runtime.command));
    this.#server = new AcpServer(process, this.#parts);
    void process.gone.then(() => {
      this.#server = undefined;
      onChange();
    });
    onChange();
    return this.#server;
  }
}
