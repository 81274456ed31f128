import type { WebSocket } from 'ws';
import { Refusal } from '../../../protocol/errors.ts';
import type { RelayFrame } from '../../../protocol/huddles.ts';
import { limits } from '../../../protocol/limits.ts';
import { SECOND } from '../../../protocol/time.ts';

/** A link that was stalled delivers a minute's audio at once. More than that is a flood. */
const MOST_A_SECOND = { audio: 30 * limits.audioFramesPerSecond, text: 20 };

/** One audio socket, and the bounds on what passes through it. */
export class AudioSocket {
  readonly #socket: WebSocket;
  #second = { began: Number.NEGATIVE_INFINITY, audio: 0, text: 0 };

  constructor(socket: WebSocket) {
    this.#socket = socket;
  }

  get isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  /** Counts a frame that came, and says whether it is within the rate. It throws at one too large, and at a flood. */
  meter(type: 'audio' | 'text', bytes: number, now = performance.now()): boolean {
    if (bytes > limits.audioFrameBytes)
      throw new Refusal('invalid', `a frame has at most ${limits.audioFrameBytes} bytes`);
    if (now - this.#second.began >= SECOND) this.#second = { began: now, audio: 0, text: 0 };
    const count = ++this.#second[type];
    if (count > MOST_A_SECOND[type])
      throw new Refusal('rate-limited', `more than ${MOST_A_SECOND[type]} ${type} frames in a second`);
    return count <= limits.audioFramesPerSecond;
  }

  /** Late audio is worth nothing, so a slow listener misses some. */
  play(frame: Buffer): void {
    if (this.isOpen && this.#socket.bufferedAmount < limits.audioBacklogBytes) this.#socket.send(frame);
  }

  /** These cannot be left out, so a listener who takes not even them is cut off. */
  tell(frame: RelayFrame): void {
    if (this.#socket.bufferedAmount > 8 * limits.audioBacklogBytes) this.#socket.terminate();
    else if (this.isOpen) this.#socket.send(JSON.stringify(frame));
  }

  hangUp({ message, prefix }: Refusal): void {
    this.tell({ type: 'error', message, code: prefix });
    this.#socket.close(1008);
  }
}
