// A line that is too long to hold in memory. It is written to disk whole, and kept with its long strings shortened.
import { closeSync, mkdirSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { formatSize } from '../../../../protocol/files.ts';
import { randomHex } from '../../../../protocol/keys.ts';

const KiB = 1024;
/** Enough for the largest file that a message can have, as base64. */
const MAX_WHOLE_BYTES = 48 * KiB * KiB;
const MAX_SHORTENED_BYTES = 4 * KiB * KiB;
/** How much of each end of a long string is kept. Together they are too long to be offered for approval. */
const KEPT_BYTES = 320 * KiB;
/** A JSON string can be cut after this: before an escape, or beyond the reach of one, and between characters. */
const CUT_POINT = /[^\\](?=\\)|[^\\]{6}[\x80-\xbf]*/;

function cutPointFrom(text: string, from: number): number | undefined {
  const match = CUT_POINT.exec(text.slice(from));
  return match ? from + match.index + match[0].length : undefined;
}

function countBackslashesBefore(text: string, end: number): number {
  let start = end;
  while (text[start - 1] === '\\') start--;
  return end - start;
}

/** Shortens whatever lies between two quotes, so a stray quote before the frame does no harm. Its text is Latin-1. */
class Shortener {
  #done = '';
  #head = '';
  #tail = '';
  #length = 0;
  /** The last piece ended in a backslash that escapes the next character. */
  #isEscaping = false;

  add(piece: string): void {
    if (this.#done.length > MAX_SHORTENED_BYTES) return;
    const isEscaped = (at: number): boolean => {
      const count = countBackslashesBefore(piece, at);
      return (count + Number(count === at && this.#isEscaping)) % 2 === 1;
    };
    let from = 0;
    for (let at = piece.indexOf('"'); at >= 0; at = piece.indexOf('"', at + 1)) {
      if (isEscaped(at)) continue;
      this.#extend(piece.slice(from, at));
      this.#done += `${this.#take()}"`;
      from = at + 1;
    }
    this.#extend(piece.slice(from));
    this.#isEscaping = isEscaped(piece.length);
  }

  finish(): Buffer {
    return Buffer.from(this.#done + this.#take(), 'latin1');
  }

  #extend(text: string): void {
    const room = KEPT_BYTES - this.#head.length;
    this.#length += text.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length > 2 * KEPT_BYTES) this.#tail = this.#tail.slice(-KEPT_BYTES);
  }

  #take(): string {
    const [head, tail, length] = [this.#head, this.#tail, this.#length];
    [this.#head, this.#tail, this.#length] = ['', '', 0];
    if (length === head.length + tail.length) return head + tail;
    const start = head.slice(0, cutPointFrom(head, head.length - KiB) ?? 0);
    const end = tail.slice(cutPointFrom(tail, 0) ?? tail.length);
    return `${start}\\n[${formatSize(length - start.length - end.length)} cut here]\\n${end}`;
  }
}

export class LongLine {
  readonly #shortener = new Shortener();
  readonly #log: Logger;
  #file: number | undefined;
  #bytes = 0;

  constructor(dir: string, log: Logger) {
    this.#log = log;
    this.#tryOrLog(() => {
      const path = join(dir, `line-${randomHex(8)}`);
      mkdirSync(dir, { recursive: true, mode: 0o700 });
      this.#file = openSync(path, 'wx+', 0o600);
      // The file lasts while it is open, so a crash leaves nothing behind.
      rmSync(path);
    });
  }

  add(piece: Buffer): void {
    this.#shortener.add(piece.toString('latin1'));
    this.#bytes += piece.length;
    if (this.#bytes > MAX_WHOLE_BYTES) this.close();
    const file = this.#file;
    if (file !== undefined) this.#tryOrLog(() => writeFileSync(file, piece));
  }

  /** Only the start of the line, if it is too long even with its strings shortened. */
  shortened(): Buffer {
    return this.#shortener.finish();
  }

  /** Undefined if the line was too long even for the disk. */
  whole(): Buffer | undefined {
    if (this.#file === undefined) return undefined;
    const line = Buffer.allocUnsafe(this.#bytes);
    return line.subarray(0, readSync(this.#file, line, { position: 0 }));
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #tryOrLog(action: () => void): void {
    try {
      action();
    } catch (err) {
      this.#log.error({ err }, "Cannot write a long line of the runtime's output to disk, so it is shortened.");
      this.close();
    }
  }
}
