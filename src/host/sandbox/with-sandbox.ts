// Wraps a sandboxed agent's runtime: tells its owner what the sandbox has blocked, and closes the sandbox with it.
import type { AgentSpec } from '../../home/agents.ts';
import { isToolCall } from '../../protocol/steps.ts';
import { decorate } from '../runtimes/decorate.ts';
import type { BriefedTurn, Runtime, StepUpdate, TurnControl, TurnEnd } from '../runtimes/runtime.ts';
import { showBlock } from '../runtimes/show-block.ts';
import { errorOfFailedRead, MAX_LINE_LENGTH } from './blocked.ts';
import { fingerprintProtected } from './checkout.ts';
import type { Sandbox } from './sandbox.ts';

const MAX_NOTICES_PER_TURN = 5;

export function withBlockNotices(
  control: TurnControl,
  sandbox: Pick<Sandbox, 'findBlocks'>,
  { name, cwd }: Pick<AgentSpec, 'name' | 'cwd'>,
): TurnControl {
  const told = new Set<string>();
  /** A notice quotes the output, and more people may read it. Only a step's first update may say what the step is. */
  const skipped = new Set<string>();
  let directory = cwd;
  const readTitles = new Map<string, string>();
  const unfinishedLines = new Map<string, string>();
  /** A stream may be cut anywhere, and half of an error names no path, or the wrong one. */
  function takeWholeLines({ id, output, appendOutput, status }: StepUpdate): string {
    const text = (output ?? unfinishedLines.get(id) ?? '') + (appendOutput ?? '');
    const isComplete = Boolean(output) || status === 'done' || status === 'failed';
    const end = isComplete ? text.length : text.lastIndexOf('\n') + 1;
    unfinishedLines.set(id, text.slice(end, end + MAX_LINE_LENGTH + 1));
    return text.slice(0, end);
  }
  function tellOfBlocks(output: string): void {
    for (const block of sandbox.findBlocks(output, directory)) {
      const id = block.flags ?? block.what;
      if (told.has(id) || told.size >= MAX_NOTICES_PER_TURN) continue;
      told.add(id);
      showBlock(control, name, block);
    }
  }
  return {
    ...control,
    onDirectory(path) {
      directory = path;
      control.onDirectory?.(path);
    },
    onStep(update) {
      control.onStep(update);
      const { id, kind, isPrivate } = update;
      if (isPrivate || (kind && !isToolCall(kind))) skipped.add(id);
      if (skipped.has(id)) return;
      const output = takeWholeLines(update);
      if (output) tellOfBlocks(output);
      if (kind === 'read' && update.title) readTitles.set(id, update.title);
      if (update.status === 'failed') tellOfBlocks(errorOfFailedRead(readTitles.get(id) ?? ''));
    },
  };
}

/** A path cannot be kept read-only if it is missing, is a link or is replaced, so the answer says if one has changed. */
function withWarningOf(names: string[], end: TurnEnd): TurnEnd {
  if (names.length === 0 || end.type !== 'text') return end;
  const list = names.map((name) => `\`${name}\``).join(', ');
  const warning = `[Changed in the checkout during this turn: ${list}. Programs run such files by themselves, so check it before you work there.]`;
  return { ...end, text: `${end.text.trimEnd()}\n\n${warning}`.trimStart() };
}

export function withSandbox(runtime: Runtime, sandbox: Sandbox, agent: AgentSpec): Runtime {
  const fingerprint = (): Map<string, string> => (agent.worktree ? new Map() : fingerprintProtected(agent.cwd));
  return decorate(runtime, {
    async run(turn: BriefedTurn, control: TurnControl): Promise<TurnEnd> {
      const before = fingerprint();
      const end = await runtime.run(turn, withBlockNotices(control, sandbox, agent));
      return withWarningOf(
        [...fingerprint()].flatMap(([name, now]) => (before.get(name) === now ? [] : name)),
        end,
      );
    },
    end: () => runtime.end().finally(() => sandbox.close()),
  });
}
