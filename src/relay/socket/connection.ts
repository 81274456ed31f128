import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { limits } from '../../protocol/limits.ts';
import type { Subscription } from './subscription.ts';

/** History waits for the socket once this much is unsent. */
const DRAIN_AT = limits.backlogBytes / 8;
const POLICY_VIOLATION = 1008;

/** One client's socket, for writing to. */
export class Connection {
  /** Set once it is authenticated and admitted. */
  pubkey: string | null = null;
  readonly subscriptions = new Map<string, Subscription>();
  readonly #socket: WebSocket;
  readonly #stream: Duplex;

  constructor(socket: WebSocket, stream: Duplex) {
    this.#socket = socket;
    this.#stream = stream;
  }

  get isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  send(...frame: unknown[]): void {
    this.sendText(JSON.stringify(frame));
  }

  sendText(text: string): void {
    if (!this.isOpen) return;
    if (this.#socket.bufferedAmount > limits.backlogBytes) {
      this.cutOff();
      return;
    }
    // The frames of one turn of the event loop leave in one write.
    if (this.#stream.writableCorked === 0) {
      this.#stream.cork();
      process.nextTick(() => this.#stream.uncork());
    }
    this.#socket.send(text);
  }

  /** Resolves when there is room for more history. */
  async drained(): Promise<void> {
    if (!this.isOpen || this.#socket.bufferedAmount < DRAIN_AT) return;
    await new Promise<void>((resolve) => {
      const done = (): void => {
        this.#stream.off('drain', done).off('close', done);
        resolve();
      };
      this.#stream.on('drain', done).on('close', done);
    });
  }

  cutOff(): void {
    this.close(
      `error: more than ${limits.backlogBytes} bytes are waiting for you; reconnect and resume with after_seq`,
    );
  }

  /** Says why, both as a NOTICE and as the reason for closing. */
  close(why: string, code = POLICY_VIOLATION): void {
    if (!this.isOpen) return;
    this.#socket.send(JSON.stringify(['NOTICE', why]));
    this.#socket.close(code, why.slice(0, 120));
  }
}
