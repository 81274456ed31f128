// Runs any command as a runtime: one process per turn, with the request on standard input and the answer on standard
// output.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname, join } from 'node:path';
import type { Home } from '../../home/home.ts';
import type { AskResult, Turn, TurnMessage } from '../../protocol/host-operations.ts';
import { limits } from '../../protocol/limits.ts';
import { onAbort } from '../core/clock.ts';
import { toPlainText } from '../core/plain-text.ts';
import { workDirectoryOf } from '../worktrees/layout.ts';
import {
  checkLaunchable,
  describeExit,
  isCommandNotFound,
  type ProcessExit,
  type RuntimeDeps,
  RuntimeProcess,
} from './process/process.ts';
import { coreMemoryOf, formatResults, formatWithFiles, localFilesOf } from './prompt.ts';
import {
  ASLEEP,
  type BriefedTurn,
  type Runtime,
  type RuntimeState,
  type TurnControl,
  type TurnEnd,
} from './runtime.ts';

/** Shown instead of the command line, which may hold a secret. */
const TOOL_TITLE = 'its command';
/** A command that writes nothing to standard error has nothing to show, and so gets no step. */
const STEP = { id: 'exec', kind: 'command', title: 'Its command', isLogged: true } as const;

export const contextFolder = (home: Home, agent: string): string => home.path('run', 'turns', agent);

/** Removes the context files that a killed host left. */
export const clearContextFiles = (home: Home): void =>
  rmSync(home.path('run', 'turns'), { recursive: true, force: true });

function writeContext(path: string, turn: BriefedTurn): void {
  const withLocalFiles = (item: TurnMessage | AskResult): object => ({
    ...item,
    files: item.files && localFilesOf(turn, item),
  });
  const { channel, thread, context, contextIsCut, results, earlierResults, waitsFor, repeated } = turn;
  const [request, ...corrections] = [turn.request, ...turn.corrections].map(
    (it) => it && { ...withLocalFiles(it), proofs: undefined },
  );
  const file = {
    channel,
    thread,
    request,
    corrections,
    context: context.map(withLocalFiles),
    contextIsCut,
    results: results.map(withLocalFiles),
    earlierResults: earlierResults.map(withLocalFiles),
    waitsFor,
    repeated,
    external: turn.external ?? null,
    memory: coreMemoryOf(turn)[0],
  };
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, JSON.stringify(file), { mode: 0o600 });
}

function buildInput(turn: BriefedTurn): string {
  const { results, request, corrections, automatic, notes = [] } = turn;
  if (automatic) return notes.map(({ instruction, detail }) => `${instruction}\n${detail}\n`).join('\n');
  const opening = results.length > 0 ? formatResults(turn) : request ? formatWithFiles(turn, request) : '';
  return [opening, ...corrections.map((correction) => formatWithFiles(turn, correction))].join('\n\n');
}

const turnVariables = (turn: Turn, contextPath: string): NodeJS.ProcessEnv => ({
  WILCO_PURPOSE: turn.automatic?.type ?? (turn.results.length > 0 ? 'result' : 'ask'),
  WILCO_FROM: turn.request?.from ?? '',
  WILCO_ORIGIN: turn.origin.name,
  WILCO_CHANNEL: turn.channel.id,
  WILCO_THREAD: turn.thread,
  WILCO_TASK: turn.task,
  WILCO_MESSAGE: turn.request?.id ?? '',
  WILCO_DELIVERY: turn.delivery,
  WILCO_ATTEMPT: String(turn.attempt),
  WILCO_CONTEXT: contextPath,
});

/**
 * A shell reports a child killed by a signal as 128 plus the signal's number. Only these signals are decoded, because
 * programs use other such codes themselves: git exits with 129.
 */
function decodeShellExit(exit: ProcessExit): ProcessExit {
  const fatalSignals = ['SIGABRT', 'SIGKILL', 'SIGSEGV', 'SIGTERM'] as const;
  const signal = fatalSignals.find((name) => exit.code === 128 + constants.signals[name]);
  return signal ? { code: null, signal } : exit;
}

export class ExecRuntime implements Runtime {
  readonly #deps: RuntimeDeps;
  readonly #processes = new Set<RuntimeProcess>();

  constructor(deps: RuntimeDeps) {
    this.#deps = deps;
  }

  state(): RuntimeState {
    const [oldest] = this.#processes;
    return oldest ? { status: 'running', pid: oldest.pid } : ASLEEP;
  }

  async start(): Promise<void> {
    checkLaunchable(this.#deps);
    await this.#deps.executor.open();
  }

  async ping(): Promise<string> {
    await this.start();
    return 'its program and its directory exist';
  }

  probe(): Promise<void> {
    return this.start();
  }

  async run(turn: BriefedTurn, control: TurnControl): Promise<TurnEnd> {
    const { home, agent } = this.#deps;
    const contextPath = join(contextFolder(home, agent.key.pubkey), `${turn.delivery}-${turn.attempt}.json`);
    try {
      writeContext(contextPath, turn);
      const options = {
        cwd: workDirectoryOf(agent, turn.task),
        variables: turnVariables(turn, contextPath),
      };
      control.onDirectory?.(options.cwd);
      const process = await RuntimeProcess.launch(this.#deps, agent.runtime.command, options);
      control.onPrompt?.();
      control.onCommand?.(true);
      return await this.#runProcess(process, buildInput(turn), control);
    } finally {
      control.onCommand?.(false);
      rmSync(contextPath, { force: true });
    }
  }

  async end(): Promise<void> {
    await Promise.all([...this.#processes].map((process) => process.end()));
  }

  async #runProcess(
    process: RuntimeProcess,
    input: string,
    { signal, onProgress, onStep, note }: TurnControl,
  ): Promise<TurnEnd> {
    const output: Buffer[] = [];
    let size = 0;
    process.stdout.on('data', (chunk: Buffer) => {
      // Keep reading past the limit, so that the command can finish.
      if (size <= 2 * limits.answerBytes) output.push(chunk);
      size += chunk.length;
    });
    for (const stream of [process.stdout, process.stderr]) stream.on('data', () => onProgress(TOOL_TITLE));
    onProgress(TOOL_TITLE);
    let hasStep = false;
    process.stderr.on('data', (appendOutput: string) => {
      hasStep = true;
      onStep({ ...STEP, appendOutput });
    });

    let interrupted = false;
    const removeListener = onAbort(signal, () => {
      interrupted = !process.isEnding;
      void process.end();
    });
    await process.recorded;
    this.#processes.add(process);
    this.#deps.onChange();
    if (!process.isEnding) process.stdin.end(input);
    note('prompt', input);
    const exit = decodeShellExit(await process.exited);
    removeListener();
    this.#processes.delete(process);
    this.#deps.onChange();

    const text = toPlainText(Buffer.concat(output).toString());
    if (text !== '') note('text', text);
    if (interrupted) return { type: 'released' };
    if (hasStep) onStep({ ...STEP, status: exit.code === 0 ? 'done' : 'failed' });
    if (exit.code === 0) return { type: 'text', text };
    // Checked only now, because checking first would start an extra shell for every turn.
    if (isCommandNotFound(exit)) checkLaunchable(this.#deps);
    return {
      type: 'error',
      detail: process.withStderr(`the command ${describeExit(exit)}`),
      retry: exit.signal !== null,
    };
  }
}
