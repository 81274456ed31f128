// Data goes to standard output, and everything else to standard error.
import { stripVTControlCharacters, styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

const useColour = [process.stdout, process.stderr].every((stream) => stream.isTTY && stream.hasColors());
/** Control characters other than tab and newline, and the marks that change the direction of text. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

let json = false;

export function useJson(): void {
  json = true;
}

export const isJson = (): boolean => json;

export const paint = (style: Style, text: string): string => (useColour ? styleText(style, text) : text);

/** Removes whatever could move the cursor, retitle the window or otherwise control a terminal. */
export const stripControlCodes = (text: string): string => stripVTControlCharacters(text).replace(UNPRINTABLE, '');

/** Formats a value as lines. Its strings may be untrusted, so `render` gets them with control codes stripped. */
export type Render<Value> = (value: Value) => string | string[];

function write<Value>(stream: NodeJS.WriteStream, value: Value, render: Render<Value>): void {
  const safe: Value = JSON.parse(JSON.stringify(value), (_, item) =>
    typeof item === 'string' ? stripControlCodes(item) : item,
  );
  const lines = [render(safe)].flat();
  if (lines.length > 0) stream.write(`${lines.join('\n')}\n`);
}

/** Prints a command's result: as one line of JSON with `--json`, otherwise through `render`. */
export function show<Value>(value: Value, render: Render<Value>): void {
  if (json) process.stdout.write(`${JSON.stringify(value)}\n`);
  else write(process.stdout, value, render);
}

export const showProgress = <Value>(value: Value, render: Render<Value>): void => write(process.stderr, value, render);

export const note = (text: string): void => showProgress(text, (safe) => paint('dim', safe));

export function warn(...warnings: string[]): void {
  showProgress(warnings, (safe) => safe.map((warning) => `${paint('yellow', 'warning:')} ${warning}`));
}
