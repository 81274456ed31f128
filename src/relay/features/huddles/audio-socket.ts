// Sends and rate-limits the frames of one audio socket.
import type { WebSocket } from 'ws';
import { messageForBuzz } from '../../../policy/not-admitted.ts';
import { Refusal } from '../../../protocol/errors.ts';
import type { RelayFrame } from '../../../protocol/huddles.ts';
import { limits } from '../../../protocol/limits.ts';
import { SECOND } from '../../../protocol/time.ts';

/** A stalled connection may deliver a minute of audio at once when it recovers. More than that is a flood. */
const MAX_FRAMES_PER_SECOND = { audio: 30 * limits.audioFramesPerSecond, text: 20 };

/** One audio socket, with limits on what passes through it. */
export class AudioSocket {
  readonly #socket: WebSocket;
  #window = { startedAt: Number.NEGATIVE_INFINITY, audio: 0, text: 0 };

  constructor(socket: WebSocket) {
    this.#socket = socket;
  }

  get isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  /** Counts an incoming frame, and returns whether it is within the rate. Throws on an oversized frame or a flood. */
  countFrame(type: 'audio' | 'text', bytes: number, now = performance.now()): boolean {
    if (bytes > limits.audioFrameBytes)
      throw new Refusal('invalid', `a frame has at most ${limits.audioFrameBytes} bytes`);
    if (now - this.#window.startedAt >= SECOND) this.#window = { startedAt: now, audio: 0, text: 0 };
    const count = ++this.#window[type];
    if (count > MAX_FRAMES_PER_SECOND[type])
      throw new Refusal('rate-limited', `more than ${MAX_FRAMES_PER_SECOND[type]} ${type} frames in a second`);
    return count <= limits.audioFramesPerSecond;
  }

  /** Late audio is useless, so frames for a slow listener are dropped. */
  sendAudio(frame: Buffer): void {
    if (this.isOpen && this.#socket.bufferedAmount < limits.audioBacklogBytes) this.#socket.send(frame);
  }

  /** Control frames cannot be dropped, so a listener that is too slow even for these is disconnected. */
  sendControl(frame: RelayFrame): void {
    if (this.#socket.bufferedAmount > 8 * limits.audioBacklogBytes) this.#socket.terminate();
    else if (this.isOpen) this.#socket.send(JSON.stringify(frame));
  }

  closeWith(refusal: Refusal): void {
    this.sendControl({ type: 'error', message: messageForBuzz(refusal), code: refusal.prefix });
    this.#socket.close(1008);
  }
}
