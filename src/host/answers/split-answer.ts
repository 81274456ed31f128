// Splits an answer that is longer than a message's size limit.
import { limits } from '../../protocol/limits.ts';

const NEWLINE = 0x0a;

const continuesCharacter = (byte: number | undefined): boolean => byte !== undefined && (byte & 0xc0) === 0x80;

/** The length of the longest prefix that fits. Cuts at a line end, unless that would waste half the space. */
function findCutPoint(bytes: Buffer, maxBytes: number): number {
  if (bytes.length <= maxBytes) return bytes.length;
  const afterLine = bytes.lastIndexOf(NEWLINE, maxBytes - 1) + 1;
  if (afterLine > maxBytes / 2) return afterLine;
  let cut = maxBytes;
  while (continuesCharacter(bytes[cut])) cut--;
  return cut;
}

/** Splits a text into parts of at most `maxBytes`. Joined, the parts are exactly the text. */
export function splitIntoParts(text: string, maxBytes: number = limits.contentBytes): string[] {
  const parts: string[] = [];
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    const cut = findCutPoint(rest, maxBytes);
    parts.push(rest.toString('utf8', 0, cut));
    rest = rest.subarray(cut);
  }
  return parts;
}

/** The answer to post for a runtime's final text. A text too long even to send in parts is truncated, with a note. */
export function toAnswer(text: string, maxBytes: number = limits.answerBytes): string {
  const bytes = Buffer.from(text.trimEnd());
  if (bytes.length <= maxBytes) return bytes.toString();
  const note = `\n\n[The rest is cut: an answer can have ${maxBytes} bytes.]`;
  return bytes.toString('utf8', 0, findCutPoint(bytes, maxBytes - note.length)) + note;
}
