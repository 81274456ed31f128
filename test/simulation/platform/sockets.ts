// WebSockets over the simulated network. Frames keep their order, and a network fault breaks the connection.
import { EventEmitter } from 'node:events';
import type { Network } from './network.ts';
import type { Process } from './timeline.ts';

/** One end, with as much of `ws` and of a browser's WebSocket as Wilco uses. */
export class Socket extends EventEmitter {
  readonly OPEN = 1;
  readonly bufferedAmount = 0;
  readyState = this.OPEN;
  peer: Socket | undefined;
  onmessage?: (message: { data: string }) => void;
  onclose?: () => void;
  readonly #network: Network;
  readonly #process: Process;
  readonly #client: Process;
  /** When the last frame on its way here arrives. */
  #clearAt = 0;

  constructor(network: Network, process: Process, client: Process) {
    super();
    this.#network = network;
    this.#process = process;
    this.#client = client;
    this.on('message', (data) => this.onmessage?.({ data })).on('close', () => this.onclose?.());
    process.onExit(() => this.close());
  }

  send(frame: string) {
    const network = this.#network;
    const what = `${this.#client.name}'s socket`;
    if (!network.reach(this.#client) || network.rollFault('socket broken', what, network.faultRate / 4)) this.close();
    else if (!network.drops(frame, what)) this.peer?.receive('message', frame);
  }

  receive(event: 'message' | 'close', frame?: string) {
    const { timeline, random } = this.#network;
    this.#clearAt = Math.max(this.#clearAt, timeline.now + random.between(1, 10), this.#process.frozenUntil + 1);
    this.#process.after(this.#clearAt - timeline.now, () => this.emit(event, frame));
  }

  close() {
    if (this.readyState !== this.OPEN) return;
    for (const end of this.peer ? [this, this.peer] : [this]) {
      end.readyState = 3;
      end.receive('close');
    }
  }

  terminate = this.close;
  ping = () => this.emit('pong');
  pause = () => undefined;
}

/** The relay writes its frames whole, straight to the stream. */
const streamOf = (socket: Socket) => ({
  socket,
  write(bytes: Buffer) {
    for (let at = 0; at < bytes.length; ) {
      const extra = { 126: 2, 127: 8 }[bytes[at + 1]] ?? 0;
      const start = at + 2 + extra;
      at = start + (extra === 8 ? bytes.readUInt32BE(start - 4) : extra ? bytes.readUInt16BE(at + 2) : bytes[at + 1]);
      socket.send(bytes.toString('utf8', start, at));
    }
  },
});

export function connect(network: Network, address: string) {
  const client = network.timeline.running;
  const near = new Socket(network, client, client);
  const relay = network.reach(client);
  if (!relay) {
    near.close();
    return near;
  }
  near.peer = Object.assign(new Socket(network, relay.process, client), { peer: near });
  const { host, pathname } = new URL(address);
  relay.process.after(0, () => relay.server.emit('upgrade', { url: pathname, headers: { host } }, streamOf(near.peer)));
  return near;
}

export class WebSocketServer {
  handleUpgrade(_request, { socket }, _head, accept) {
    accept(socket);
  }
}
