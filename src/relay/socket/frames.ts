// WebSocket text frames (RFC 6455, 5.2), many in one buffer. Through `ws` each would cost two writes to a stream.
import type { Duplex } from 'node:stream';

const FINAL_TEXT = 0x81;

const headLength = (length: number): number => (length < 126 ? 2 : length < 65_536 ? 4 : 10);

function writeHead(buffer: Buffer, at: number, length: number): number {
  buffer[at] = FINAL_TEXT;
  if (length < 126) return buffer.writeUInt8(length, at + 1);
  if (length < 65_536) return buffer.writeUInt16BE(length, buffer.writeUInt8(126, at + 1));
  return buffer.writeBigUInt64BE(BigInt(length), buffer.writeUInt8(127, at + 1));
}

/** The last buffer, if its socket is done with it. In a burst, new memory for each socket costs as much as the writes. */
let spare: Buffer | undefined;

/** A slow socket keeps its buffer, so it gets none that is much too long. */
const bufferFor = (length: number): Buffer =>
  spare && spare.length >= length && spare.length <= 2 * length ? spare : Buffer.allocUnsafe(length);

/** Frames that wait to be written. Each has two parts, so that many sockets can share the bytes of one. */
export class Frames {
  /** How many bytes they come to. */
  length = 0;
  #parts: Buffer[] = [];

  add(start: Buffer, rest: Buffer): void {
    const length = start.length + rest.length;
    this.length += headLength(length) + length;
    this.#parts.push(start, rest);
  }

  writeTo(stream: Duplex): void {
    const [buffer, parts] = [bufferFor(this.length), this.#parts];
    for (let index = 0, at = 0; index < parts.length; index += 2) {
      const start = parts[index] as Buffer;
      const rest = parts[index + 1] as Buffer;
      at = writeHead(buffer, at, start.length + rest.length);
      buffer.set(start, at);
      buffer.set(rest, at + start.length);
      at += start.length + rest.length;
    }
    stream.write(buffer.subarray(0, this.length));
    spare = stream.writableLength === 0 ? buffer : undefined;
    this.clear();
  }

  clear(): void {
    this.#parts = [];
    this.length = 0;
  }
}
