import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { limits } from '../../protocol/limits.ts';
import { Frames } from './frames.ts';
import type { Subscription } from './subscription.ts';

/** History waits for the socket once this much is unsent. */
const DRAIN_AT = limits.backlogBytes / 8;
const POLICY_VIOLATION = 1008;
const NOTHING = Buffer.alloc(0);

/** One client's socket, for writing to. */
export class Connection {
  /** Set once it is authenticated and admitted. */
  pubkey: string | null = null;
  readonly subscriptions = new Map<string, Subscription>();
  readonly #socket: WebSocket;
  readonly #stream: Duplex;
  readonly #frames = new Frames();

  constructor(socket: WebSocket, stream: Duplex) {
    this.#socket = socket;
    this.#stream = stream;
  }

  get isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  send(...frame: unknown[]): void {
    this.sendParts(Buffer.from(JSON.stringify(frame)), NOTHING);
  }

  /** Sends one frame, made of both. The frames of one turn of the event loop leave in one write. */
  sendParts(start: Buffer, rest: Buffer): void {
    if (this.#frames.length === 0) process.nextTick(this.#flush);
    this.#frames.add(start, rest);
    if (this.#frames.length >= DRAIN_AT) this.#flush();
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
    this.#frames.add(Buffer.from(JSON.stringify(['NOTICE', why])), NOTHING);
    this.#frames.writeTo(this.#stream);
    this.#socket.close(code, why.slice(0, 120));
  }

  readonly #flush = (): void => {
    if (this.#frames.length === 0) return;
    if (this.isOpen && this.#socket.bufferedAmount <= limits.backlogBytes) {
      this.#frames.writeTo(this.#stream);
    } else {
      this.#frames.clear();
      this.cutOff();
    }
  };
}
