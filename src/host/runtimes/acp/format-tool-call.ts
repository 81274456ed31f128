// Formats a tool call as the text that the owner is asked to approve.
import { resolve } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { quote } from '../process/shell.ts';

const shellInput = z.looseObject({
  command: z.union([z.string(), z.array(z.string()).transform((words) => words.map(quote).join(' '))]),
  cwd: z.string().nullish(),
  workdir: z.string().nullish(),
});

/** Fields of a shell call that do not affect what it can do. OpenCode derives the last two from the command. */
const HARMLESS_FIELDS = /^(description|reason|justification|timeout(_ms)?|directories|patterns)$/;

/** Gemini puts a command's own directory in a note, before the model's description of the command. */
const GEMINI_DIRECTORY = /^\[in ([^\]]*)\](?: \([^\]]*\))?(?: \[background\])?$/;

interface ShellCall {
  line: string;
  /** Set if the line runs somewhere other than in `cwd`. */
  directory?: string;
  options?: Record<string, unknown>;
}

/** Gemini sends no input, and puts the command in the title. */
function inputFromTitle({ title, content }: ToolCallUpdate): unknown {
  const note = (content ?? [])
    .flatMap((item) => (item.type === 'content' && item.content.type === 'text' ? item.content.text : []))
    .find((text) => text.startsWith('[in '));
  const cwd = note && GEMINI_DIRECTORY.exec(note)?.[1];
  return title ? { command: title, ...(cwd ? { cwd } : { note }) } : undefined;
}

export function readShellCall(call: ToolCallUpdate, cwd?: string): ShellCall | undefined {
  if (call.kind !== 'execute' || call.name?.startsWith('mcp_')) return undefined;
  const input = shellInput.safeParse(call.rawInput ?? inputFromTitle(call)).data;
  if (!input) return undefined;
  const { command, cwd: inCwd, workdir, ...rest } = input;
  const directory = [inCwd, workdir].find((dir) => dir && cwd && resolve(cwd, dir) !== cwd) ?? undefined;
  const options = Object.entries(rest).filter(([name, value]) => value && !HARMLESS_FIELDS.test(name));
  return { line: command, directory, options: options.length > 0 ? Object.fromEntries(options) : undefined };
}

function formatShellCall({ line, directory, options }: ShellCall): string {
  const placed = directory === undefined ? line : `cd ${quote(directory)} && ${line}`;
  return options ? `${placed}\n# with ${JSON.stringify(options)}` : placed;
}

/**
 * Exactly what a call would do: a shell line to run in `cwd`, or a tool and its arguments. Exact rules match this text.
 */
export function formatToolCall(call: ToolCallUpdate, cwd?: string): string {
  const shell = readShellCall(call, cwd);
  if (shell) return formatShellCall(shell);
  const { kind, name, title, rawInput, locations, content } = call;
  const items = [...(locations ?? []), ...(content ?? [])];
  const input = JSON.stringify(rawInput ?? (items.length > 0 ? items : undefined)) ?? '';
  const paths = new Set(items.flatMap((item) => ('path' in item ? [JSON.stringify(item.path)] : [])));
  const otherPaths = [...paths].filter((path) => !input.includes(path));
  // Claude leaves the text of an edit out of its input.
  const isShown = (text?: string | null): boolean => input.includes(JSON.stringify(text ?? '').slice(1, -1));
  const diffs = (content ?? []).flatMap((item) => (item.type === 'diff' ? [item] : []));
  const otherEdits = diffs
    .filter(({ oldText, newText }) => !isShown(newText) || (newText === '' && !isShown(oldText)))
    .map(({ oldText, newText }) => JSON.stringify({ oldText, newText }));
  return [name ?? title ?? kind ?? 'a tool', input, ...otherPaths, ...otherEdits].filter(Boolean).join(' ');
}
