// Turns a file's bytes into text, and finds the characters in it that a reader would miss or be misled by.

/** A byte that is not UTF-8 becomes the lone surrogate at this offset from it, which no valid text can have. */
const BYTE_OFFSET = 0xdc00;

/** The characters that show as nothing, as a space that they are not, or that reorder their neighbours. */
const HIDDEN = String.raw`(?![\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}]`;
/** These join or style an emoji, and so are visible in it. */
const IN_EMOJI = String.raw`(?<=\p{ExtPict})\ufe0f|(?<=[\p{ExtPict}\p{EMod}]\ufe0f?)\u200d\p{ExtPict}`;

const HIDDEN_CHARACTER = new RegExp(`(?=${HIDDEN})(?!${IN_EMOJI}).`, 'gsu');
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches a terminal's colour and cursor codes
const TERMINAL_CODE = /\x1b\[[0-?]*[ -/]*[@-~]/g;

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** The length of the valid UTF-8 sequence that begins here, or 0. */
function sequenceLength(bytes: Uint8Array, at: number): number {
  const first = bytes[at] ?? 0;
  if (first < 0x80) return 1;
  if (first < 0xc2 || first > 0xf4) return 0;
  const length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates, and code points past the last.
  const second = bytes[at + 1] ?? 0;
  if (second < (first === 0xe0 ? 0xa0 : first === 0xf0 ? 0x90 : 0x80)) return 0;
  if (second > (first === 0xed ? 0x9f : first === 0xf4 ? 0x8f : 0xbf)) return 0;
  for (let next = 2; next < length; next++) if ((bytes[at + next] ?? 0) >> 6 !== 0b10) return 0;
  return length;
}

/** Keeps each invalid byte apart, so that two lines that differ only in such bytes do not look the same. */
export function decode(bytes: Uint8Array): string {
  let [text, from] = ['', 0];
  for (let at = 0; at < bytes.length; ) {
    const length = sequenceLength(bytes, at);
    if (length === 0) {
      if (at > from) text += utf8.decode(bytes.subarray(from, at));
      text += String.fromCharCode(BYTE_OFFSET + (bytes[at] ?? 0));
      from = at + 1;
    }
    at += length || 1;
  }
  return text + utf8.decode(bytes.subarray(from));
}

export const hasInvalidBytes = (text: string): boolean => /\p{Cs}/u.test(text);

export const hasBidiControls = (text: string): boolean => /\p{Bidi_Control}/u.test(text);

/** Such as `CR`, `U+202E`, or `0xE9` for a byte that is not UTF-8. */
export function nameOfHidden(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = (value: number): string => value.toString(16).toUpperCase();
  if (hasInvalidBytes(character)) return `0x${hex(code - BYTE_OFFSET)}`;
  return { '\r': 'CR', '\n': 'LF', '\t': 'TAB', '\ufeff': 'BOM' }[character] ?? `U+${hex(code).padStart(4, '0')}`;
}

export const findHidden = (text: string): Array<{ start: number; end: number }> =>
  [...text.matchAll(HIDDEN_CHARACTER)].map(({ index, 0: found }) => ({ start: index, end: index + found.length }));

/** One line of plain text, with each hidden character named. */
export const escapeHidden = (text: string): string => text.replace(HIDDEN_CHARACTER, (it) => `<${nameOfHidden(it)}>`);

/** In a name, a tab would pass for a space. */
export const escapePath = (path: string): string => escapeHidden(path).replaceAll('\t', '<TAB>');

/** A command's output, without its colour codes. */
export const toTerminalText = (output: string): string =>
  output
    .replace(TERMINAL_CODE, '')
    .replace(/\r+\n?/g, (breaks) => '\n'.repeat(breaks.endsWith('\n') ? 1 : breaks.length))
    .split('\n')
    .map(escapeHidden)
    .join('\n');

/** The start of a text, without half of a character at its end. */
export const cut = (text: string, length: number): string => text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
