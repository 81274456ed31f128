import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { get } from 'node:http';
import type { Socket } from 'node:net';
import { Receiver, Sender } from 'ws';
import type { Key } from '../../src/protocol/keys.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { socketUrl } from '../../src/protocol/links.ts';

type Frame = [type: string, ...rest: unknown[]];
type FrameType = 'AUTH' | 'OK' | 'EVENT' | 'EOSE';

/** One WebSocket connection of the load generator. A refusal or a disconnect throws, which ends the process. */
export class Peer {
  /** The handler for each type of frame. */
  readonly on: Partial<Record<FrameType, (frame: Frame) => void>> = {};
  /** When data last arrived. */
  lastDataAt = 0;
  readonly #socket: Socket;
  readonly #sender: Sender;
  readonly #receiver = new Receiver({ skipUTF8Validation: true });
  /**
   * Each peer has its own subscription id, as real clients do, so that a relay cannot send identical bytes to every
   * peer.
   */
  readonly #subscription = randomBytes(4).toString('hex');
  #buffered: Buffer[] | undefined;

  private constructor(socket: Socket) {
    this.#socket = socket.setNoDelay();
    this.#sender = new Sender(socket);
    this.#receiver.on('message', (data: Buffer) => this.#handleFrame(JSON.parse(String(data))));
    this.#receiver.on('ping', (data: Buffer) => this.#sender.pong(data, true));
    socket.on('data', (bytes) => {
      this.lastDataAt = performance.now();
      if (this.#buffered) this.#buffered.push(bytes);
      else this.#receiver.write(bytes);
    });
    socket.on('end', () => socket.destroy(new Error('The relay hung up.')));
  }

  /** Connects and, if given a key, answers the relay's AUTH challenge. */
  static async open(url: string, key?: Key): Promise<Peer> {
    const headers = {
      connection: 'upgrade',
      upgrade: 'websocket',
      'sec-websocket-version': 13,
      'sec-websocket-key': randomBytes(16).toString('base64'),
    };
    const [, socket, head] = await once(get(url, { headers, agent: false }), 'upgrade');
    socket.unshift(head);
    const peer = new Peer(socket);
    if (!key) return peer;
    const [, challenge] = await peer.next('AUTH');
    const tags = Object.entries({ relay: socketUrl(url), challenge: String(challenge) });
    peer.send(JSON.stringify(['AUTH', key.sign({ kind: Kind.socketAuth, tags, content: '' }, Date.now())]));
    await peer.next('OK');
    return peer;
  }

  next(type: FrameType): Promise<Frame> {
    return new Promise((resolve) => {
      this.on[type] = resolve;
    });
  }

  /** Frames sent in the same event loop tick go out in one write. */
  send(text: string): void {
    this.#socket.cork();
    this.#sender.send(text, { fin: true, mask: true });
    process.nextTick(() => this.#socket.uncork());
  }

  async subscribe(filter: object): Promise<void> {
    this.send(JSON.stringify(['REQ', this.#subscription, filter]));
    await this.next('EOSE');
  }

  /**
   * From now on, buffers incoming bytes without decoding them. Decoding can cost more than the relay spends on sending.
   */
  startBuffering(): void {
    this.#buffered ??= [];
  }

  decodeBuffered(): void {
    for (const bytes of this.#buffered?.splice(0) ?? []) this.#receiver.write(bytes);
  }

  #handleFrame(frame: Frame): void {
    const [type, , isAccepted, reason] = frame;
    if (type === 'NOTICE' || type === 'CLOSED' || (type === 'OK' && (!isAccepted || /^duplicate/.test(String(reason)))))
      throw new Error(`The relay said ${JSON.stringify(frame)}`);
    this.on[type as FrameType]?.(frame);
  }
}
