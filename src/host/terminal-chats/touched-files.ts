// Which files a tool call reads or edits, as far as its input shows.
import { resolve } from 'node:path';
import type { ToolCall } from './harnesses.ts';

export interface TouchedFiles {
  edits: string[];
  /** For a shell command these are its arguments, and only some of them are files. */
  reads: string[];
}

const EDIT_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit', 'replace', 'write_file'];
const READ_TOOLS = ['Read', 'read_file'];
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
/** Codex reads files through its shell. Any argument of these commands may be a file that it reads. */
const READ_COMMAND = /(?:^|[;&|(]\s*)(?:cat|sed|head|tail|nl|bat)\s([^;&|<>\n]*)/gm;
const MAX_FILES = 20;

function findPaths({ name, input }: ToolCall): TouchedFiles {
  const named = [input.file_path ?? input.notebook_path].filter((path) => typeof path === 'string');
  if (EDIT_TOOLS.includes(name)) return { edits: named, reads: [] };
  if (READ_TOOLS.includes(name)) return { edits: [], reads: named };
  const command = typeof input.command === 'string' ? input.command : '';
  const edits = Array.from(command.matchAll(PATCHED_FILE), ([, path = '']) => path.trim());
  const argumentLists = edits.length > 0 ? [] : Array.from(command.matchAll(READ_COMMAND), ([, words = '']) => words);
  const words = argumentLists.flatMap((line) => line.match(/'[^']*'|"[^"]*"|\S+/g) ?? []);
  return { edits, reads: words.map((word) => word.replace(/^['"]|['"]$/g, '')) };
}

/** The paths are absolute. */
export function findTouchedFiles(tool: ToolCall, cwd: string): TouchedFiles {
  const { edits, reads } = findPaths(tool);
  const absolute = (paths: string[]): string[] => paths.slice(0, MAX_FILES).map((path) => resolve(cwd, path));
  return { edits: absolute(edits), reads: absolute(reads) };
}
