// Finds the JSON-RPC frames in a line of a runtime's output, which its hooks and tools may have written to as well.
import { z } from 'zod';
import { stripEscapes } from '../escapes.ts';

const frameSchema = z.union([
  z.looseObject({ jsonrpc: z.literal('2.0') }),
  z.looseObject({ method: z.string().startsWith('session/') }),
]);
export type Frame = Record<string, unknown>;

export interface ParsedLine {
  frames: Frame[];
  /** Whatever else was on the line, less its escapes. */
  rest: string;
}

/** A frame has several of these, so a cut through one of them leaves another. */
const FRAME_WORDS = /"(jsonrpc|sessionUpdate|session\/update|stopReason)"/;
const FRAME_START = /\{\s*"(jsonrpc|id|method|params|result|error)"\s*:/g;
/** Each false start costs a pass over the line. */
const MAX_FALSE_STARTS = 50;
/** A spinner's or a bell's characters. JSON has none of them unescaped inside a string. */
const STRAY_CONTROLS = ['\r', '\b', '\0', '\x07'];

export const looksLikeFrame = (text: string): boolean => FRAME_WORDS.test(text);

const isFrame = (value: unknown): value is Frame => frameSchema.safeParse(value).success;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The index after the brace that closes the one at `start`, or the end of the text. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') inString = !inString;
    else if (inString) at += char === '\\' ? 1 : 0;
    else if (char === '{') depth++;
    else if (char === '}' && --depth === 0) return at + 1;
  }
  return text.length;
}

/** Works on bytes, because an escape can land inside a character. An unfinished title must not swallow a frame. */
function withoutEscapes(line: Buffer): string {
  const stripped = stripEscapes(line.toString('latin1'), looksLikeFrame);
  const bytes = STRAY_CONTROLS.reduce((text, control) => text.replaceAll(control, ''), stripped);
  return Buffer.from(bytes, 'latin1').toString();
}

function recoverFrames(text: string): ParsedLine {
  const parsed: ParsedLine = { frames: [], rest: '' };
  let from = 0;
  let falseStarts = 0;
  for (const { index } of text.matchAll(FRAME_START)) {
    if (index < from) continue;
    const end = endOfObject(text, index);
    const value = parseJson(text.slice(index, end));
    if (isFrame(value)) {
      parsed.frames.push(value);
      parsed.rest += text.slice(from, index);
      from = end;
    } else if (++falseStarts > MAX_FALSE_STARTS) break;
  }
  return { ...parsed, rest: (parsed.rest + text.slice(from)).trim() };
}

export function parseLine(line: Buffer): ParsedLine {
  const values = [parseJson(line.toString())].flat();
  return values.every(isFrame) ? { frames: values, rest: '' } : recoverFrames(withoutEscapes(line));
}
