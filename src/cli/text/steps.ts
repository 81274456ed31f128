// An ask's plan and steps as lines for a terminal. Lines are only ever added, so they stay in the scrollback.
import type { AskSteps } from '../../client/steps.ts';
import {
  DETAILS_CUT_NOTE,
  formatLeftOut,
  formatTurnHeading,
  isToolCall,
  type PlanItem,
  type Step,
  type TurnSteps,
} from '../../protocol/steps.ts';
import { paint, type Style } from '../output.ts';
import { excerpt, indent, pluralize } from './layout.ts';

/** A step shows this many lines from the start of its output while it runs, and this many from the end when it ends. */
const OUTPUT_LINES = { first: 10, last: 10 };
const DIFF_LINES = 30;
const COMMAND_LINES = 10;

const PLAN_MARKS: Record<PlanItem['status'], string> = { pending: '[ ]', in_progress: '[>]', completed: '[x]' };
const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

const planLine = ({ text, status }: PlanItem): string =>
  `${paint(status === 'completed' ? 'green' : 'cyan', PLAN_MARKS[status])} ${text}`;

const omitted = (count: number): string[] => (count > 0 ? [`… ${pluralize(count, 'more line')}`] : []);

function firstLines(text: string, count: number): string[] {
  const lines = text.split('\n');
  return [...lines.slice(0, count), ...omitted(lines.length - count)];
}

function headingLines({ kind, title, input }: Step): string[] {
  if (kind !== 'command' || input === '') return [`${paint('cyan', '*')} ${title}`];
  return firstLines(input, COMMAND_LINES).map((line, at) => `${paint('cyan', at === 0 ? '$' : '>')} ${line}`);
}

function endingLines({ status, isCut, diff }: Step): string[] {
  const diffLines = diff ? firstLines(diff.text, DIFF_LINES) : [];
  return [
    ...diffLines.map((line) => paint(DIFF_STYLES[line.charAt(0)] ?? 'dim', line)),
    ...(isCut ? [paint('dim', DETAILS_CUT_NOTE)] : []),
    ...(status === 'done' ? [] : [paint(status === 'failed' ? 'red' : 'yellow', status)]),
  ];
}

/** What has been printed of one turn. */
interface PrintedTurn {
  plan: string[];
  /** The heading and the lines of output printed so far, by step. */
  started: Map<number, { heading: string; output: string[] }>;
  ended: Set<number>;
  hasEnded: boolean;
}

export class StepPrinter {
  readonly #columns: number;
  readonly #turns = new Map<string, PrintedTurn>();
  /** The step that the last line belongs to. If another step continues, its heading is printed again. */
  #current: string | undefined;

  constructor(columns: number) {
    this.#columns = columns;
  }

  /** The lines for what has changed since the last call. */
  linesFor({ turns, maySeeSteps }: AskSteps): string[] {
    return indent(turns.flatMap((turn) => this.#turnLines(turn, maySeeSteps)));
  }

  #turnLines(turn: TurnSteps, maySeeSteps: boolean): string[] {
    const known = this.#turns.get(turn.id);
    const lines = known || this.#turns.size === 0 ? [] : [paint('bold', formatTurnHeading(turn))];
    const printed: PrintedTurn = known ?? { plan: [], started: new Map(), ended: new Set(), hasEnded: false };
    this.#turns.set(turn.id, printed);

    const plan = turn.plan.map(planLine);
    const changed = plan.filter((line) => !printed.plan.includes(line));
    printed.plan = plan;
    if (changed.length > 0) this.#current = undefined;
    lines.push(...changed, ...turn.steps.flatMap((step) => this.#stepLines(turn, step, printed)));
    if (turn.isRunning || printed.hasEnded) return lines;

    printed.hasEnded = true;
    if (turn.leftOut > 0) lines.push(paint('dim', formatLeftOut(turn.leftOut)));
    if (!maySeeSteps && turn.toolCalls > 0) lines.push(paint('dim', pluralize(turn.toolCalls, 'step')));
    return lines;
  }

  #stepLines(turn: TurnSteps, step: Step, { started, ended }: PrintedTurn): string[] {
    const { index, kind, status, title, output } = step;
    if (ended.has(index)) return [];
    if (!isToolCall(kind)) {
      // More of a thought may follow, until another step does.
      if (kind === 'thought' && turn.isRunning && step === turn.steps.at(-1)) return [];
      ended.add(index);
      this.#current = undefined;
      return [paint('dim', excerpt(kind === 'thought' ? `Thinking: ${title}` : title, 2 * this.#columns))];
    }

    const isRunning = status === 'running';
    // Until then the title is a placeholder.
    if (isRunning && !step.input && !output && !step.diff && !step.isPrivate) return [];
    const before = started.get(index);
    // What a file holds, or that an edit worked, is not worth the room.
    const isOutputWanted = status === 'failed' || (kind !== 'read' && !step.diff);
    const body = this.#newOutput(isOutputWanted ? output : '', before?.output ?? [], isRunning);
    const heading = headingLines(step);
    started.set(index, { heading: before?.heading ?? heading.join(), output: [...(before?.output ?? []), ...body] });
    if (!isRunning) ended.add(index);
    const lines = [...body.map((line) => paint('dim', this.#fit(line))), ...(isRunning ? [] : endingLines(step))];
    // A question's last title says how it ended.
    const isRenamed = !isRunning && before?.heading !== heading.join();
    if (before && lines.length === 0 && !isRenamed) return [];

    const key = `${turn.id}/${index}`;
    const needsHeading = this.#current !== key || isRenamed;
    this.#current = key;
    return [...(needsHeading ? heading : []), ...indent(lines)];
  }

  #newOutput(output: string, printed: string[], isRunning: boolean): string[] {
    const all = output === '' ? [] : output.split('\n');
    // A runtime may replace the output, as well as add to it.
    const start = printed.every((line, at) => line === all[at]) ? printed.length : 0;
    // The last line may be incomplete.
    if (isRunning) return start < printed.length ? [] : all.slice(0, -1).slice(start, OUTPUT_LINES.first);
    const head = all.slice(start, OUTPUT_LINES.first);
    const rest = all.slice(OUTPUT_LINES.first);
    const skipped = rest.slice(0, -OUTPUT_LINES.last);
    return [...head, ...(skipped.length > 0 ? ['…'] : []), ...rest.slice(-OUTPUT_LINES.last)];
  }

  #fit(line: string): string {
    const letters = [...line];
    const room = 2 * this.#columns;
    return letters.length > room ? `${letters.slice(0, room - 1).join('')}…` : line;
  }
}
