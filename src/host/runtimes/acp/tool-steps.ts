// Turns the updates of one tool call into a step. Each runtime has its own places for the command and the output.
import { z } from 'zod';
import type { PlanItem, StepKind, StepStatus } from '../../../protocol/steps.ts';
import { quote } from '../process/shell.ts';
import type { StepUpdate } from '../runtime.ts';
import { lenient, readChecklist, readPlanEntries, readRawOutput, readToolContent, text } from './step-content.ts';

const exitCode = lenient(z.number());

const metaSchema = z.object({
  terminal_output: lenient(z.object({ data: z.string() })),
  terminal_exit: lenient(z.object({ exit_code: exitCode })),
  toolNotification: lenient(z.object({ params: z.object({ chunks: z.array(z.object({ output: z.string() })) }) })),
  claudeCode: lenient(z.object({ toolName: text })),
  goose: lenient(z.object({ toolCall: z.object({ toolName: text, extensionName: text }) })),
  'gemini-cli': lenient(z.object({ mcp: z.object({ server_name: text }) })),
});

export const toolUpdateSchema = z.object({
  toolCallId: z.union([z.string(), z.number()]).transform(String),
  name: text,
  title: text,
  kind: text,
  status: text,
  content: lenient(z.array(z.unknown())),
  rawInput: z.unknown().optional(),
  rawOutput: z.unknown().optional(),
  _meta: lenient(metaSchema),
});
type ToolUpdate = z.infer<typeof toolUpdateSchema>;

const inputSchema = z.object({
  command: lenient(z.union([z.string(), z.array(z.string()).transform((words) => words.map(quote).join(' '))])),
  server: text,
  subagent_type: text,
  todos: lenient(z.array(z.unknown())),
  path: text,
  content: text,
  before: text,
  after: text,
});
type ToolInput = Partial<z.infer<typeof inputSchema>>;

const rawExitSchema = z.object({ exit_code: exitCode, metadata: lenient(z.object({ exit: exitCode })) });

const KINDS = new Map<string | undefined, StepKind>([
  ['execute', 'command'],
  ['edit', 'edit'],
  ['delete', 'edit'],
  ['move', 'edit'],
  ['read', 'read'],
  ['search', 'search'],
  ['fetch', 'fetch'],
]);

/** Goose sends no kind. */
const KINDS_BY_NAME = new Map<string | undefined, StepKind>([
  ['shell', 'command'],
  ['write', 'edit'],
  ['edit', 'edit'],
  ['delegate', 'subagent'],
  ['Task', 'subagent'],
  ['Agent', 'subagent'],
]);

const STATUSES = new Map<string | undefined, StepStatus>([
  ['completed', 'done'],
  ['failed', 'failed'],
  ['cancelled', 'unfinished'],
]);

const QUESTION_TOOL = 'AskUserQuestion';

// A false match only hides a step from colleagues, so these err on that side.
const WILCO_TOOL = /^(tool: )?(mcp[_.]+)?wilco([_./:]| ·)|\(wilco mcp server\)/i;
const WILCO_COMMAND = /(^|[^\w.-])wilco(\.cjs)?["']?\s+["'$\w\\-]/;

function usesWilco({ name, title, _meta }: ToolUpdate, { server }: ToolInput): boolean {
  const servers = [server, _meta?.goose?.toolCall.extensionName, _meta?.['gemini-cli']?.mcp.server_name];
  const names = [name, title, _meta?.claudeCode?.toolName, _meta?.goose?.toolCall.toolName];
  return servers.includes('wilco') || names.some((it) => WILCO_TOOL.test(it ?? ''));
}

function formatArguments(rawInput: unknown): string | undefined {
  if (typeof rawInput === 'string') return rawInput;
  const json = JSON.stringify(rawInput ?? {}, null, 2);
  return json === '{}' ? undefined : json;
}

/** Goose sends no diff, so it is made from the arguments. */
function editsFromInput({ path, content, before, after }: ToolInput): StepUpdate['edits'] {
  const newText = after ?? content;
  return path === undefined || newText === undefined ? undefined : [{ path, oldText: before ?? null, newText }];
}

/** It keeps only what later updates leave out, and none of the output. */
export class ToolCallReader {
  #name: string | undefined;
  #kind: StepKind = 'tool';
  #hasCommand = false;
  #hasDiff = false;
  #outputSource: 'content' | 'stream' | undefined;

  /** A call that only keeps a to-do list gives a plan, and no step. */
  read(update: ToolUpdate): { step?: StepUpdate; plan?: PlanItem[] } {
    const { toolCallId, name, title, _meta } = update;
    const input: ToolInput = inputSchema.safeParse(update.rawInput).data ?? {};
    // OpenCode has the tool's name only in its first title.
    this.#name ??= (name ?? _meta?.claudeCode?.toolName ?? _meta?.goose?.toolCall.toolName ?? title)?.slice(0, 100);
    const isTodoTool = /^(todo_+)?todo_?write$|^write_todos$|^todo$/i.test(this.#name ?? '');
    if (isTodoTool && update.status !== 'failed') {
      if (input.todos) return { plan: readPlanEntries(input.todos) };
      return input.content === undefined ? {} : { plan: readChecklist(input.content) };
    }

    // The question has a step of its own, with its answer.
    if (this.#name === QUESTION_TOOL && update.status !== 'failed') return {};

    const kind = input.subagent_type ? 'subagent' : KINDS.get(update.kind);
    this.#kind = kind ?? (this.#kind === 'tool' ? KINDS_BY_NAME.get(this.#name) : undefined) ?? this.#kind;
    const command = this.#readCommand(update, input);
    const content = readToolContent(update.content ?? []);
    const edits = content.edits ?? (this.#kind === 'edit' && !this.#hasDiff ? editsFromInput(input) : undefined);
    this.#hasDiff ||= edits !== undefined;
    const step: StepUpdate = {
      id: `tool:${toolCallId}`,
      kind: this.#kind,
      title: command ?? (this.#hasCommand ? undefined : title),
      input: command ?? this.#readArguments(update),
      edits,
      isPrivate:
        this.#asksPerson(update) || usesWilco(update, input) || WILCO_COMMAND.test(command ?? input.command ?? ''),
      ...this.#readResult(update, content.output),
    };
    return { step };
  }

  /** A question or a plan to approve is only for the people who may answer it. */
  #asksPerson({ kind }: ToolUpdate): boolean {
    return kind === 'switch_mode' || this.#name === QUESTION_TOOL;
  }

  #readCommand({ title, rawInput, name }: ToolUpdate, { command }: ToolInput): string | undefined {
    if (this.#kind !== 'command') return undefined;
    this.#hasCommand ||= command !== undefined;
    // Gemini and Pi send no input, and put the command in the title.
    return command ?? (!this.#hasCommand && rawInput === undefined && name === undefined ? title : undefined);
  }

  #readArguments({ rawInput }: ToolUpdate): string | undefined {
    // A diff says the same, more clearly.
    if (this.#hasDiff) return '';
    return this.#hasCommand ? undefined : formatArguments(rawInput);
  }

  #readResult(update: ToolUpdate, content: string | undefined): Pick<StepUpdate, 'status' | 'output' | 'appendOutput'> {
    const { rawOutput, _meta } = update;
    const streamed =
      _meta?.terminal_output?.data ?? _meta?.toolNotification?.params.chunks.map(({ output }) => output).join('');
    const raw = rawExitSchema.safeParse(rawOutput).data;
    const code = _meta?.terminal_exit?.exit_code ?? raw?.exit_code ?? raw?.metadata?.exit ?? 0;
    // OpenCode calls a command completed whatever its exit code.
    const status = code === 0 ? STATUSES.get(update.status) : 'failed';

    let output = content;
    if (streamed !== undefined) {
      // Until then the content was a description of the call.
      output = this.#outputSource === 'stream' ? undefined : '';
      this.#outputSource = 'stream';
    } else if (content !== undefined) {
      if (status) this.#outputSource = 'content';
    } else if (!this.#outputSource && rawOutput !== undefined && rawOutput !== null) output = readRawOutput(rawOutput);

    // Some adapters report 1 for any failure, so that code says no more than the status does.
    const ending = code > 1 && !(output ?? streamed)?.endsWith(`code ${code}`) ? `\n[exit code ${code}]` : '';
    return { status, output, appendOutput: (streamed ?? '') + ending || undefined };
  }
}
