// Writes frames to one client's socket, and disconnects a client that reads too slowly.
import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { limits } from '../../protocol/limits.ts';
import type { Signer } from '../core/signer.ts';
import type { UpdatesClient } from '../live/live-updates.ts';
import { FrameBuffer } from './frames.ts';
import type { Subscription } from './subscription.ts';

/** Sending history pauses while this many bytes are unsent. */
const HIGH_WATER_BYTES = limits.backlogBytes / 8;
const POLICY_VIOLATION = 1008;
const EMPTY = Buffer.alloc(0);

/** The sending side of one client's socket. */
export class Connection {
  /** Set once the client is authenticated and admitted. */
  signer: Signer | null = null;
  readonly subscriptions = new Map<string, Subscription>();
  /** Set once the client has asked for live updates. */
  updates: UpdatesClient | undefined;
  readonly #socket: WebSocket;
  readonly #stream: Duplex;
  readonly #frames = new FrameBuffer();
  #history: Promise<unknown> = Promise.resolve();
  /** The size of the live events that subscriptions hold back until their history is sent. */
  #heldBytes = 0;

  constructor(socket: WebSocket, stream: Duplex) {
    this.#socket = socket;
    this.#stream = stream;
  }

  get isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  send(...frame: unknown[]): void {
    this.sendParts(Buffer.from(JSON.stringify(frame)), EMPTY);
  }

  /** Sends `start` and `rest` as one frame. All frames from one turn of the event loop go out in one write. */
  sendParts(start: Buffer, rest: Buffer): void {
    if (this.#frames.length === 0) process.nextTick(this.#flush);
    this.#frames.add(start, rest);
    if (this.#frames.length >= HIGH_WATER_BYTES) this.#flush();
  }

  /** Runs `sendHistory` after those that are already waiting, once there is room for more. */
  whenDrained(sendHistory: () => Promise<void>): Promise<void> {
    const sent = this.#history.then(() => this.#drained()).then(sendHistory);
    this.#history = Promise.allSettled([sent]);
    return sent;
  }

  /** Counts bytes that wait outside the socket towards its backlog. */
  hold(bytes: number): void {
    this.#heldBytes += bytes;
    if (this.#heldBytes + this.#socket.bufferedAmount > limits.backlogBytes) this.closeForBacklog();
  }

  release(bytes: number): void {
    this.#heldBytes -= bytes;
  }

  async #drained(): Promise<void> {
    this.#flush();
    if (!this.isOpen || this.#socket.bufferedAmount < HIGH_WATER_BYTES) return;
    await new Promise<void>((resolve) => {
      const done = (): void => {
        this.#stream.off('drain', done).off('close', done);
        resolve();
      };
      this.#stream.on('drain', done).on('close', done);
    });
  }

  closeForBacklog(): void {
    this.close(
      `error: more than ${limits.backlogBytes} bytes are waiting for you; reconnect and resume with after_seq`,
    );
  }

  /** Closes the socket, and gives the reason both in a NOTICE and in the close frame. */
  close(reason: string, code = POLICY_VIOLATION): void {
    if (!this.isOpen) return;
    this.#frames.add(Buffer.from(JSON.stringify(['NOTICE', reason])), EMPTY);
    this.#frames.writeTo(this.#stream);
    this.#socket.close(code, reason.slice(0, 120));
  }

  readonly #flush = (): void => {
    if (this.#frames.length === 0) return;
    if (this.isOpen && this.#socket.bufferedAmount <= limits.backlogBytes) {
      this.#frames.writeTo(this.#stream);
    } else {
      this.#frames.clear();
      this.closeForBacklog();
    }
  };
}
