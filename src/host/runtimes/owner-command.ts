// Runs an agent's `--setup` or `--check` command in a worktree, as a step of the turn.
import { taskLimits } from '../../protocol/tasks.ts';
import { formatSpan } from '../../protocol/time.ts';
import { onAbort, settlesWithin } from '../core/clock.ts';
import { toPlainText } from '../core/plain-text.ts';
import { describeExit, type RuntimeDeps, RuntimeProcess } from './process/process.ts';
import type { TurnControl } from './runtime.ts';

export interface OwnerCommand {
  line: string;
  /** The step's id. */
  id: string;
  /** Follows "the". The command line is not shown, because it may hold a secret. */
  name: string;
  timeLimitMs: number;
  cwd: string;
  thread: string;
}

export interface CommandResult {
  /** The end of its output. */
  output: string;
  /** Completes "it …". Null if it succeeded. */
  failure: string | null;
}

/** Leaves room to say how the command ended. */
const TAIL_LENGTH = taskLimits.checkOutputLength - 200;

/** Rejects if the turn is interrupted. */
export async function runOwnerCommand(
  deps: RuntimeDeps,
  { line, id, name, timeLimitMs, cwd, thread }: OwnerCommand,
  { signal, onStep, onProgress }: TurnControl,
): Promise<CommandResult> {
  const step = { id, kind: 'command', title: `The ${name}` } as const;
  onStep(step);
  onProgress(`the ${name}`);
  const process = await RuntimeProcess.launch(deps, `exec 2>&1\n${line}`, { cwd, variables: { WILCO_THREAD: thread } });
  const removeListener = onAbort(signal, () => void process.end());
  let [tail, length] = ['', 0];
  process.stdin.end();
  process.stdout.setEncoding('utf8').on('data', (appendOutput: string) => {
    tail = (tail + appendOutput).slice(-TAIL_LENGTH);
    length += appendOutput.length;
    onStep({ ...step, appendOutput });
    onProgress(`the ${name}`);
  });
  const isInTime = await settlesWithin(deps.clock, timeLimitMs, process.exited);
  await process.end();
  removeListener();
  signal.throwIfAborted();
  const exit = await process.exited;
  const hasSucceeded = isInTime && exit.code === 0;
  onStep({ ...step, status: hasSucceeded ? 'done' : 'failed' });
  onProgress(null);
  const ending = isInTime ? describeExit(exit) : `did not finish within ${formatSpan(timeLimitMs)}`;
  const output = `${length > TAIL_LENGTH ? '[The beginning is cut.]\n' : ''}${toPlainText(tail).trim()}`;
  return { output, failure: hasSucceeded ? null : ending };
}
