// One turn's plan and steps, bounded as they arrive, with a version for each change.
import { isDeepStrictEqual } from 'node:util';
import { isToolCall, type PlanItem, type Step, stepLimits, type TurnProgress } from '../../protocol/steps.ts';
import { toPlainText } from '../core/plain-text.ts';
import type { StepUpdate } from '../runtimes/runtime.ts';
import { BoundedText } from './bounded-text.ts';
import { diffOf } from './diff.ts';
import { boundPlan, toTitle, toVerbatim } from './step-text.ts';

type Entry = Omit<Step, 'output'> & { output: BoundedText };

/** The ids of steps past the limit are kept only to count them. */
const MAX_COUNTED_IDS = 100_000;

const sizeOf = ({ input, output, diff }: Entry): number => input.length + output.keptLength + (diff?.text.length ?? 0);

const hasDetails = ({ input, output, appendOutput, edits }: StepUpdate): boolean =>
  Boolean(input || output || appendOutput || edits?.length);

function addDetails(entry: Entry, { input, output, appendOutput, edits }: StepUpdate): void {
  if (input !== undefined) entry.input = toVerbatim(input, stepLimits.input);
  if (output !== undefined) entry.output = new BoundedText(stepLimits.output).append(output);
  if (appendOutput !== undefined) entry.output.append(appendOutput);
  if (edits !== undefined) entry.diff = diffOf(edits);
}

/** A step without a title, such as a remark, is named by the start of its text. */
function toStep(entry: Entry): Step {
  const output = entry.output.toString(toPlainText).trimEnd();
  return { ...entry, output, title: entry.title || toTitle(entry.input || output) || `A ${entry.kind}` };
}

export class StepList {
  version = 0;
  readonly #entries = new Map<string, Entry>();
  readonly #leftOut = new Set<string>();
  #plan: PlanItem[] = [];
  #size = 0;

  update(update: StepUpdate): void {
    const entry = this.#entries.get(update.id) ?? this.#add(update);
    if (!entry) return;
    entry.version = ++this.version;
    entry.kind = update.kind ?? entry.kind;
    entry.status = update.status ?? entry.status;
    entry.isPrivate ||= update.isPrivate === true;
    if (update.title !== undefined) entry.title = toTitle(update.title);

    const sizeOfOthers = this.#size - sizeOf(entry);
    if (sizeOfOthers < stepLimits.detailsPerTurn && !entry.isCut) addDetails(entry, update);
    else if (hasDetails(update)) {
      entry.isCut = true;
      entry.title ||= toTitle(update.input ?? update.output ?? update.appendOutput ?? '');
    }
    this.#size = sizeOfOthers + sizeOf(entry);
  }

  setPlan(items: PlanItem[]): void {
    const plan = boundPlan(items);
    if (isDeepStrictEqual(plan, this.#plan)) return;
    this.#plan = plan;
    this.version++;
  }

  /** Marks the steps that the end of the turn has interrupted. */
  end(): void {
    for (const [id, { status, kind }] of this.#entries)
      if (status === 'running') this.update({ id, status: isToolCall(kind) ? 'unfinished' : 'done' });
  }

  changesAfter(version: number): { progress: TurnProgress; steps: Step[] } {
    const entries = [...this.#entries.values()];
    const calls = entries.filter(({ kind }) => isToolCall(kind));
    const progress = {
      version: this.version,
      plan: this.#plan,
      toolCalls: calls.length,
      failed: calls.filter(({ status }) => status === 'failed').length,
      leftOut: this.#leftOut.size,
    };
    return { progress, steps: entries.filter((entry) => entry.version > version).map(toStep) };
  }

  #add({ id, kind = 'tool' }: StepUpdate): Entry | undefined {
    if (this.#entries.size >= stepLimits.stepsPerTurn) {
      if (this.#leftOut.has(id) || this.#leftOut.size >= MAX_COUNTED_IDS) return undefined;
      this.#leftOut.add(id);
      this.version++;
      return undefined;
    }
    const entry: Entry = {
      index: this.#entries.size,
      version: 0,
      kind,
      status: isToolCall(kind) ? 'running' : 'done',
      title: '',
      input: '',
      output: new BoundedText(stepLimits.output),
      diff: null,
      isCut: false,
      isPrivate: false,
    };
    this.#entries.set(id, entry);
    return entry;
  }
}
