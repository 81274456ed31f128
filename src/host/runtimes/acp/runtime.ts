// Runs an ACP server as a runtime: one process per agent, started on demand and restarted if it dies.
import type { SlashCommand } from '../../../protocol/hosting.ts';
import { MINUTE } from '../../../protocol/time.ts';
import { onAbort } from '../../core/clock.ts';
import { checkLaunchable, type RuntimeDeps, RuntimeProcess } from '../process/process.ts';
import { withExecPrefix } from '../process/shell.ts';
import {
  ASLEEP,
  type BriefedTurn,
  type Runtime,
  type RuntimeState,
  type TurnControl,
  type TurnEnd,
} from '../runtime.ts';
import { commandOf } from '../variables.ts';
import type { AcpServer, TurnWork } from './server.ts';
import { storedCommands } from './slash-commands.ts';

const PROBE_PROMPT = 'This only checks that you can be reached. Use no tool, and reply with the word OK.';
/** Longer than any runtime takes to give up on a provider that refuses it. */
const PROBE_TIMEOUT_MS = 10 * MINUTE;
const COMMANDS_TIMEOUT_MS = MINUTE;

export class AcpRuntime implements Runtime {
  readonly #deps: RuntimeDeps;
  #server: AcpServer | undefined;
  /** Turns that start together share one launch. */
  #launching: Promise<AcpServer> | undefined;

  constructor(deps: RuntimeDeps) {
    this.#deps = deps;
  }

  state(): RuntimeState {
    if (!this.#server) return ASLEEP;
    return { status: this.#server.isReady ? 'running' : 'starting', pid: this.#server.process.pid };
  }

  async start(signal: AbortSignal): Promise<void> {
    const server = await this.#ensureServer();
    const cleanup = onAbort(signal, () => void server.end());
    await server.ready.finally(cleanup);
  }

  /** Starts the process if it is not running. */
  async sessions(): Promise<Awaited<AcpServer['ready']>> {
    return (await this.#ensureServer()).ready;
  }

  async ping(): Promise<string> {
    const { clock, agent } = this.#deps;
    const [server, startedAt] = [this.#server, clock.now()];
    if (await server?.responds()) return `the runtime answered in ${Math.round(clock.now() - startedAt)} ms`;
    throw new Error(`the runtime does not answer. Run \`wilco agents restart ${agent.name}\` to restart it.`);
  }

  hasBackgroundWork(): boolean {
    return this.#server?.hasBackgroundWork ?? false;
  }

  async probe(signal: AbortSignal): Promise<void> {
    await this.#runOutsideThread(signal, PROBE_TIMEOUT_MS, (sessions, turn) =>
      sessions.useTemporary((session) => turn.send(sessions, session, { text: PROBE_PROMPT })),
    );
  }

  async slashCommands(signal: AbortSignal): Promise<SlashCommand[]> {
    let commands = storedCommands(this.#deps).read();
    if (commands) return commands;
    await this.#runOutsideThread(signal, COMMANDS_TIMEOUT_MS, async (sessions) => {
      commands = await sessions.useTemporary(({ id }) => sessions.commands.of(id));
      storedCommands(this.#deps).write(commands);
      return { type: 'text', text: '' };
    });
    return commands ?? [];
  }

  async run(turn: BriefedTurn, control: TurnControl): Promise<TurnEnd> {
    return (await this.#ensureServer()).runTurn(turn, control);
  }

  async end(): Promise<void> {
    await this.#server?.end();
  }

  async #runOutsideThread(signal: AbortSignal, timeoutMs: number, work: TurnWork): Promise<void> {
    const ignore = (): void => undefined;
    const approve = async (): Promise<boolean> => false;
    const controller = new AbortController();
    const cleanups = [
      onAbort(signal, () => controller.abort()),
      this.#deps.clock.after(timeoutMs, () => controller.abort()),
    ];
    const control = {
      signal: controller.signal,
      approve,
      ask: async () => null,
      onStep: ignore,
      onPlan: ignore,
      note: ignore,
      onProgress: ignore,
      onUsage: ignore,
    };
    try {
      await (await this.#ensureServer()).run(control, work);
    } finally {
      for (const cleanup of cleanups) cleanup();
    }
  }

  async #ensureServer(): Promise<AcpServer> {
    if (this.#server && !this.#server.isClosed) return this.#server;
    this.#launching ??= this.#launch().finally(() => {
      this.#launching = undefined;
    });
    return this.#launching;
  }

  async #launch(): Promise<AcpServer> {
    const { agent, executor, onChange } = this.#deps;
    // The protocol's schemas are slow to build, and most commands never need them.
    const { AcpServer } = await import('./server.ts');
    await this.#server?.process.exited;
    checkLaunchable(this.#deps);
    const process = await RuntimeProcess.launch(this.#deps, withExecPrefix(commandOf(agent)), { cwd: executor.cwd });
    this.#server = new AcpServer(process, this.#deps);
    void process.exited.then(() => {
      this.#server = undefined;
      onChange();
    });
    onChange();
    return this.#server;
  }
}
