// A tool call in words, as its owner is asked to approve it.
import { resolve } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { quote } from '../process/shell.ts';

const shellInput = z.looseObject({
  command: z.union([z.string(), z.array(z.string()).transform((words) => words.map(quote).join(' '))]),
  cwd: z.string().nullish(),
  workdir: z.string().nullish(),
});

/** What a shell call may carry that changes nothing about what it can do. OpenCode derives the last two from it. */
const REMARKS = /^(description|reason|justification|timeout(_ms)?|directories|patterns)$/;

function shellLine({ command, cwd: inCwd, workdir, ...rest }: z.infer<typeof shellInput>, cwd?: string): string {
  const dir = inCwd ?? workdir;
  const line = dir && cwd && resolve(cwd, dir) !== cwd ? `cd ${quote(dir)} && ${command}` : command;
  const options = Object.entries(rest).filter(([name, value]) => value && !REMARKS.test(name));
  return options.length > 0 ? `${line}\n# with ${JSON.stringify(Object.fromEntries(options))}` : line;
}

/** Exactly what a call would do: a line for a shell in `cwd`, or else a tool and its arguments. A saved rule is this text. */
export function commandOf({ kind, name, title, rawInput, locations, content }: ToolCallUpdate, cwd?: string): string {
  const shell = kind === 'execute' && !name?.startsWith('mcp_') ? shellInput.safeParse(rawInput).data : undefined;
  if (shell) return shellLine(shell, cwd);
  // Gemini sends no input, and has the command as the title.
  if (kind === 'execute' && title && rawInput === undefined) return title;
  const parts = [...(locations ?? []), ...(content ?? [])];
  const input = JSON.stringify(rawInput ?? (parts.length > 0 ? parts : undefined)) ?? '';
  const paths = new Set(parts.flatMap((part) => ('path' in part ? [JSON.stringify(part.path)] : [])));
  const unshown = [...paths].filter((path) => !input.includes(path));
  return [name ?? title ?? kind ?? 'a tool', input, ...unshown].filter(Boolean).join(' ');
}
