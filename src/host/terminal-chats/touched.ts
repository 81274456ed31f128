// Which files a tool call reads or edits, as far as its input shows.
import { resolve } from 'node:path';
import type { ToolCall } from './harnesses.ts';

export interface Touched {
  edits: string[];
  /** From a shell command these are mere words, of which only some name a file. */
  reads: string[];
}

const EDITORS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit', 'replace', 'write_file'];
const READERS = ['Read', 'read_file'];
const PATCHED = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
/** Codex reads by its shell. A word after one of these may be a file that it is shown. */
const SHOWS = /(?:^|[;&|(]\s*)(?:cat|sed|head|tail|nl|bat)\s([^;&|<>\n]*)/gm;
const MOST_FILES = 20;

function namesIn({ name, input }: ToolCall): Touched {
  const named = [input.file_path ?? input.notebook_path].filter((path) => typeof path === 'string');
  if (EDITORS.includes(name)) return { edits: named, reads: [] };
  if (READERS.includes(name)) return { edits: [], reads: named };
  const command = typeof input.command === 'string' ? input.command : '';
  const edits = Array.from(command.matchAll(PATCHED), ([, path = '']) => path.trim());
  const shown = edits.length > 0 ? [] : Array.from(command.matchAll(SHOWS), ([, words = '']) => words);
  const words = shown.flatMap((line) => line.match(/'[^']*'|"[^"]*"|\S+/g) ?? []);
  return { edits, reads: words.map((word) => word.replace(/^['"]|['"]$/g, '')) };
}

/** The paths are absolute. */
export function touchedBy(tool: ToolCall, cwd: string): Touched {
  const { edits, reads } = namesIn(tool);
  const absolute = (paths: string[]): string[] => paths.slice(0, MOST_FILES).map((path) => resolve(cwd, path));
  return { edits: absolute(edits), reads: absolute(reads) };
}
