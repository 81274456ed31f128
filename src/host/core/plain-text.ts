// Turns what a program wrote for a terminal into the text that the terminal would show.

// Node's `stripVTControlCharacters` leaves part of a window title that has spaces in it.
const ESCAPE_SEQUENCE = new RegExp(
  [
    String.raw`\x1b\[[0-?]*[ -/]*[@-~]`,
    // A title or a link. One that is never closed ends with its line.
    String.raw`\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?`,
    String.raw`\x1b[ -/]*[0-~]`,
  ].join('|'),
  'g',
);
const BACKSPACED = /[^\n\b][\b]/gu;
const CONTROL_CHARACTER = /[^\P{Cc}\t\n]/gu;

/** A progress bar redraws its line after each carriage return, so only the last version counts. */
const lastVersionOf = (line: string): string => line.split('\r').findLast((version) => version.trim() !== '') ?? '';

export function toPlainText(text: string): string {
  const unstyled = text.replace(ESCAPE_SEQUENCE, '').replace(BACKSPACED, '');
  const redrawn = unstyled.includes('\r') ? unstyled.split('\n').map(lastVersionOf).join('\n') : unstyled;
  return redrawn.replace(CONTROL_CHARACTER, '');
}
