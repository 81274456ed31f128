// A runtime's command is a line for the shell. This file knows just enough of its grammar to find the program.

export const SHELL = '/bin/sh';

/** A word with no operator and nothing to substitute. */
const WORD = /(?:[^\s'"\\;&|<>()`$#]|'[^']*'|"[^"\\`$]*")+/.source;
const FIRST_WORD = new RegExp(`^${WORD}(?=$|[\\s;&|])(?!\\s*\\()`);
const ONLY_WORDS = new RegExp(`^${WORD}(?:[ \\t]+${WORD})*$`);

export const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** The word that names a line's first program, still quoted. Undefined if only running the line would tell. */
export function programOf(command: string): string | undefined {
  const word = FIRST_WORD.exec(command)?.[0];
  return word === undefined || /^\w+=/.test(word) ? undefined : word;
}

/** Has a line of one program take the shell's place, so that the process is the program's own. */
export const inPlaceOfShell = (command: string): string =>
  programOf(command) && ONLY_WORDS.test(command) ? `exec ${command}` : command;
