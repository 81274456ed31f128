// Writes each tool's output to the turn's transcript while the tool runs.
import { isToolCall, stepLimits } from '../../protocol/steps.ts';
import type { TranscriptWriter } from '../core/log-files.ts';
import { toPlainText } from '../core/plain-text.ts';
import type { StepUpdate } from '../runtimes/runtime.ts';
import { BoundedText, copyOf } from './bounded-text.ts';
import { toTitle } from './step-text.ts';

interface ToolOutput {
  title: string;
  isWanted: boolean;
  /** The length and the end of all the output so far, to tell whether a replacement only adds to it. */
  length: number;
  end: string;
  unwritten: BoundedText;
  writtenLength: number;
}

/** Past this, the rest of a tool's output is written only when it ends, so that one tool cannot fill the transcript. */
const MAX_STREAMED_LENGTH = 200_000;
const COMPARED_LENGTH = 100;
const MAX_TRACKED_TOOLS = 200;

/** What a replacement adds to the output so far. Some runtimes drop the last line break from the final version. */
function addedBy(replacement: string, { length, end }: ToolOutput): string {
  const start = length - end.length;
  return replacement.startsWith(end.trimEnd(), start) ? replacement.slice(length) : replacement;
}

function append(tool: ToolOutput, text: string): void {
  tool.unwritten.append(text);
  tool.length += text.length;
  tool.end = copyOf((tool.end + text.slice(-COMPARED_LENGTH)).slice(-COMPARED_LENGTH));
}

export class OutputLog {
  readonly #note: TranscriptWriter;
  readonly #tools = new Map<string, ToolOutput>();

  constructor(note: TranscriptWriter) {
    this.#note = note;
  }

  add({ id, kind, title, status, output, appendOutput, isLogged }: StepUpdate): void {
    const tool = this.#tools.get(id) ?? this.#track(id);
    if (isLogged || (kind && !isToolCall(kind))) tool.isWanted = false;
    if (!tool.isWanted) return;
    if (title) tool.title = toTitle(title);
    if (output !== undefined) {
      tool.unwritten.append(addedBy(output, tool));
      tool.length = output.length;
      tool.end = copyOf(output.slice(-COMPARED_LENGTH));
    }
    if (appendOutput !== undefined) append(tool, appendOutput);
    if (status && status !== 'running') this.#write(tool);
  }

  /** Writes what running tools have printed since the last call. */
  stream(): void {
    for (const tool of this.#tools.values()) if (tool.writtenLength < MAX_STREAMED_LENGTH) this.#write(tool);
  }

  end(): void {
    for (const tool of this.#tools.values()) this.#write(tool);
  }

  #track(id: string): ToolOutput {
    const [oldest] = this.#tools;
    if (oldest && this.#tools.size >= MAX_TRACKED_TOOLS) {
      this.#write(oldest[1]);
      this.#tools.delete(oldest[0]);
    }
    const unwritten = new BoundedText(stepLimits.output);
    const tool = { title: 'a tool', isWanted: true, length: 0, end: '', unwritten, writtenLength: 0 };
    this.#tools.set(id, tool);
    return tool;
  }

  #write(tool: ToolOutput): void {
    if (tool.unwritten.length === 0) return;
    const text = tool.unwritten.toString(toPlainText);
    tool.unwritten = new BoundedText(stepLimits.output);
    tool.writtenLength += text.length;
    if (text.trim() !== '') this.#note('output', `${tool.title}\n${text}`);
  }
}
