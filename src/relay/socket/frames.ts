// Packs many WebSocket text frames (RFC 6455, 5.2) into one buffer. Through `ws`, each would cost two stream writes.
import type { Duplex } from 'node:stream';

const FINAL_TEXT = 0x81;

const headerLength = (length: number): number => (length < 126 ? 2 : length < 65_536 ? 4 : 10);

function writeHeader(buffer: Buffer, at: number, length: number): number {
  buffer[at] = FINAL_TEXT;
  if (length < 126) return buffer.writeUInt8(length, at + 1);
  if (length < 65_536) return buffer.writeUInt16BE(length, buffer.writeUInt8(126, at + 1));
  return buffer.writeBigUInt64BE(BigInt(length), buffer.writeUInt8(127, at + 1));
}

/**
 * The last buffer, for reuse once its socket is done with it. In a burst, allocating for each socket would cost as much
 * as the writes.
 */
let spare: Buffer | undefined;

/** A slow socket holds on to its buffer, so the spare is not used if it is much too large. */
const bufferFor = (length: number): Buffer =>
  spare && spare.length >= length && spare.length <= 2 * length ? spare : Buffer.allocUnsafe(length);

/** Frames waiting to be written. Each has two parts, so that many sockets can share the bytes of the second. */
export class FrameBuffer {
  /** The total size in bytes. */
  length = 0;
  #parts: Buffer[] = [];

  add(start: Buffer, rest: Buffer): void {
    const length = start.length + rest.length;
    this.length += headerLength(length) + length;
    this.#parts.push(start, rest);
  }

  writeTo(stream: Duplex): void {
    const [buffer, parts] = [bufferFor(this.length), this.#parts];
    for (let index = 0, at = 0; index < parts.length; index += 2) {
      const start = parts[index] as Buffer;
      const rest = parts[index + 1] as Buffer;
      at = writeHeader(buffer, at, start.length + rest.length);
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
