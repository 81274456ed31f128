// Any ACP server as a runtime: one process an agent, started when it is needed and again after it has died.
import type { Turn } from '../../protocol/internal.ts';
import { onAbort } from '../clock.ts';
import { AcpServer } from './acp-server.ts';
import { type RuntimeParts, RuntimeProcess } from './process.ts';
import { ASLEEP, type Runtime, type RuntimeState, type TurnControl, type TurnEnd } from './runtime.ts';
import { inPlaceOfShell } from './shell.ts';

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
    const callOff = onAbort(signal, () => void server.process.end());
    await server.ready.finally(callOff);
  }

  async run(turn: Turn, control: TurnControl): Promise<TurnEnd> {
    return (await this.#serve()).run(turn, control);
  }

  async end(): Promise<void> {
    await this.#server?.process.end();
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
    await this.#server?.process.gone;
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
