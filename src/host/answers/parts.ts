// A message has a size limit, and an answer may be longer.
import { limits } from '../../protocol/limits.ts';

const LINE_END = 0x0a;

const continuesCharacter = (byte: number | undefined): boolean => byte !== undefined && (byte & 0xc0) === 0x80;

/** The length of the longest start of `bytes` that fits. A line end is preferred, unless it wastes half the room. */
function cutAt(bytes: Buffer, room: number): number {
  if (bytes.length <= room) return bytes.length;
  const afterLine = bytes.lastIndexOf(LINE_END, room - 1) + 1;
  if (afterLine > room / 2) return afterLine;
  let cut = room;
  while (continuesCharacter(bytes[cut])) cut--;
  return cut;
}

/** Parts of at most `room` bytes that, joined, are exactly the text. */
export function splitIntoParts(text: string, room: number = limits.contentBytes): string[] {
  const parts: string[] = [];
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    const cut = cutAt(rest, room);
    parts.push(rest.toString('utf8', 0, cut));
    rest = rest.subarray(cut);
  }
  return parts;
}

/** What is posted of a runtime's final text. One that is too long even for parts is cut, and says so. */
export function toAnswer(text: string, room: number = limits.answerBytes): string {
  const bytes = Buffer.from(text.trimEnd());
  if (bytes.length <= room) return bytes.toString();
  const note = `\n\n[The rest is cut: an answer can have ${room} bytes.]`;
  return bytes.toString('utf8', 0, cutAt(bytes, room - note.length)) + note;
}
