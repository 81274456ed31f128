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

function formatShellCall({ command, cwd: inCwd, workdir, ...rest }: z.infer<typeof shellInput>, cwd?: string): string {
  const dir = inCwd ?? workdir;
  const line = dir && cwd && resolve(cwd, dir) !== cwd ? `cd ${quote(dir)} && ${command}` : command;
  const options = Object.entries(rest).filter(([name, value]) => value && !HARMLESS_FIELDS.test(name));
  return options.length > 0 ? `${line}\n# with ${JSON.stringify(Object.fromEntries(options))}` : line;
}

/**
 * Exactly what a call would do: a shell line to run in `cwd`, or a tool and its arguments. Saved rules match this text.
 */
export function formatToolCall(
  { kind, name, title, rawInput, locations, content }: ToolCallUpdate,
  cwd?: string,
): string {
  const shell = kind === 'execute' && !name?.startsWith('mcp_') ? shellInput.safeParse(rawInput).data : undefined;
  if (shell) return formatShellCall(shell, cwd);
  // Gemini sends no input, and puts the command in the title.
  if (kind === 'execute' && title && rawInput === undefined) return title;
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
