// Runs an agent's `--setup` command in a worktree, as a step of the turn.
import { formatSpan, MINUTE } from '../../protocol/time.ts';
import { onAbort, settlesWithin } from '../core/clock.ts';
import { toPlainText } from '../core/plain-text.ts';
import { describeExit, type RuntimeDeps, RuntimeProcess } from './process/process.ts';
import type { TurnControl } from './runtime.ts';

const TIME_LIMIT_MS = 30 * MINUTE;
const TAIL_LENGTH = 2000;
/** The command line is not shown, because it may hold a secret. */
const STEP = { id: 'set-up', kind: 'command', title: "The worktree's set-up" } as const;

/** Rejects, with the end of its output, unless the command succeeds. */
export async function runSetUpCommand(
  deps: RuntimeDeps,
  command: string,
  { cwd, thread }: { cwd: string; thread: string },
  { signal, onStep, onProgress }: TurnControl,
): Promise<void> {
  onStep(STEP);
  onProgress(STEP.title);
  const process = await RuntimeProcess.launch(deps, `exec 2>&1\n${command}`, {
    cwd,
    variables: { WILCO_THREAD: thread },
  });
  const removeListener = onAbort(signal, () => void process.end());
  let tail = '';
  process.stdin.end();
  process.stdout.setEncoding('utf8').on('data', (appendOutput: string) => {
    tail = (tail + appendOutput).slice(-TAIL_LENGTH);
    onStep({ ...STEP, appendOutput });
    onProgress(STEP.title);
  });
  const isInTime = await settlesWithin(deps.clock, TIME_LIMIT_MS, process.exited);
  await process.end();
  removeListener();
  signal.throwIfAborted();
  const exit = await process.exited;
  const hasSucceeded = isInTime && exit.code === 0;
  onStep({ ...STEP, status: hasSucceeded ? 'done' : 'failed' });
  onProgress(null);
  if (hasSucceeded) return;
  const ending = isInTime ? describeExit(exit) : `did not finish within ${formatSpan(TIME_LIMIT_MS)}`;
  throw new Error(`${toPlainText(tail).trim()} (it ${ending})`.trim());
}
