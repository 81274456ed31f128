// Removes terminal escapes. Node's `stripVTControlCharacters` leaves most of a title that has a space in it.

/** A title, link or other string, up to its terminator. */
const STRING = '[\\]PX^_][^\\x07\\x1b\\n]*(?:\\x07|\\x1b\\\\)';
const CONTROL = '\\[[0-?]*[ -/]*[@-z~]';
const SHORT = '[()#][0-9A-Z]|[78=>DEMc]';
const ESCAPE = new RegExp(`\\x1b(?:${STRING}|${CONTROL}|${SHORT})`, 'g');

/** Removes only complete escapes, since nothing shows where an incomplete one ends. */
export const stripEscapes = (text: string, shouldKeep?: (sequence: string) => boolean): string =>
  text.replace(ESCAPE, (sequence) => (shouldKeep?.(sequence) ? sequence : ''));

export const stripControlCodes = (text: string): string => stripEscapes(text).replace(/[^\P{Cc}\n\t]/gu, '');
