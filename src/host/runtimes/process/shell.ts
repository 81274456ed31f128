// A runtime's command is a shell line. This file parses just enough of it to find the program.

export const SHELL = '/bin/sh';

/** A word with no operator and nothing to substitute. */
const WORD = /(?:[^\s'"\\;&|<>()`$#]|'[^']*'|"[^"\\`$]*")+/.source;
const FIRST_WORD = new RegExp(`^${WORD}(?=$|[\\s;&|])(?!\\s*\\()`);
const ONLY_WORDS = new RegExp(`^${WORD}(?:[ \\t]+${WORD})*$`);

export const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** The first program of a shell line, still quoted. Undefined if that cannot be known without running the line. */
export function firstProgramOf(command: string): string | undefined {
  const word = FIRST_WORD.exec(command)?.[0];
  return word === undefined || /^\w+=/.test(word) ? undefined : word;
}

/** Prefixes a simple command with `exec`, so that the program replaces the shell and keeps its pid. */
export const withExecPrefix = (command: string): string =>
  firstProgramOf(command) && ONLY_WORDS.test(command) ? `exec ${command}` : command;
