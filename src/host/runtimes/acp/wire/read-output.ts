// Turns a runtime's standard output into frames, and accounts for every line that is not one.
import type { Logger } from 'pino';
import { type Frame, looksLikeFrame, parseLine } from './frames.ts';
import { LongLine } from './long-line.ts';

/** `junk` is no part of the protocol, or can be done without. `damaged` was a frame, and may have mattered. */
export type Output = { type: 'frame'; frame: Frame } | { type: 'junk' | 'damaged'; text: string };

const NEWLINE = 0x0a;
const MAX_LINE_BYTES = 1024 * 1024;
/** What a tool printed, or the model thought, is only shown, so its middle can be left out. */
const SHOWN_ONLY = /"sessionUpdate":\s*"(tool_call|tool_call_update|agent_thought_chunk)"/;
/** The answer, and anything that waits for a reply. */
const NEEDED_WHOLE = /"sessionUpdate":\s*"agent_message_chunk"|"method":\s*"(session\/request_permission|elicitation)/;

function outputsOf(line: Buffer): Output[] {
  const { frames, rest } = parseLine(line);
  const outputs = frames.map((frame): Output => ({ type: 'frame', frame }));
  // A damaged frame comes first, so that the end of the turn cannot get ahead of it.
  return rest === '' ? outputs : [{ type: looksLikeFrame(rest) ? 'damaged' : 'junk', text: rest }, ...outputs];
}

function outputsOfLongLine(line: LongLine): Output[] {
  const shortened = line.shortened();
  const text = shortened.toString('latin1');
  const isShownOnly = SHOWN_ONLY.test(text) && !NEEDED_WHOLE.test(text);
  if (isShownOnly) return outputsOf(shortened).map((it) => (it.type === 'damaged' ? { ...it, type: 'junk' } : it));
  return outputsOf((looksLikeFrame(text) && line.whole()) || shortened);
}

/** `spoolDir` is where a long line is kept while it is read. */
export async function* readOutput(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  spoolDir: string,
  log: Logger,
): AsyncGenerator<Output> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  let longLine: LongLine | undefined;

  function add(piece: Buffer): void {
    pieces.push(piece);
    bytes += piece.length;
    if (bytes <= MAX_LINE_BYTES) return;
    longLine ??= new LongLine(spoolDir, log);
    for (const held of pieces.splice(0)) longLine.add(held);
  }

  function endLine(): Output[] {
    const outputs = longLine ? outputsOfLongLine(longLine) : outputsOf(Buffer.concat(pieces));
    longLine?.close();
    [pieces, bytes, longLine] = [[], 0, undefined];
    return outputs;
  }

  try {
    for await (const chunk of chunks) {
      let from = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
        add(chunk.subarray(from, end));
        yield* endLine();
        from = end + 1;
      }
      add(chunk.subarray(from));
    }
    yield* endLine();
  } finally {
    longLine?.close();
  }
}
