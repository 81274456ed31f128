import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { huddleAt } from '../../protocol/huddles.ts';
import { limits } from '../../protocol/limits.ts';
import { SECOND } from '../../protocol/time.ts';
import { shuttingDown } from '../core/errors.ts';
import type { RelayNode } from '../core/node.ts';
import { AudioServer } from '../features/huddles/audio-server.ts';
import { Connection } from './connection.ts';
import { FanOut } from './fan-out.ts';
import type { OutsideAgents } from './outside-agents.ts';
import { Session } from './session.ts';
import type { Sockets } from './subscribe.ts';

/** Long enough for a person to approve the sign-in in a signer. */
const AUTH_WITHIN = 30 * SECOND;
const PING_EVERY = 30 * SECOND;
const MISSED_PONGS = 3;
const GOING_AWAY = 1001;

function reject(stream: Duplex, status: string, why: string): void {
  stream.on('error', () => stream.destroy());
  stream.end(
    `HTTP/1.1 ${status}\r\nconnection: close\r\ncontent-type: application/json\r\n\r\n${JSON.stringify({ error: why })}`,
  );
}

/** Accepts sockets, and keeps watch over those that do not sign in or do not answer. */
export class SocketServer {
  // An event somewhat over the limit is still read, so that it can get an OK that says why not.
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: 4 * limits.frameBytes });
  readonly #sockets: Sockets;
  readonly #audio: AudioServer;
  /** Oldest first. */
  readonly #strangers = new Set<Connection>();

  constructor(node: RelayNode, outsideAgents: OutsideAgents) {
    this.#sockets = { node, outsideAgents, fanOut: new FanOut(node, outsideAgents) };
    this.#audio = new AudioServer(node);
    node.feed.listen(this.#sockets.fanOut);
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const { host = '', origin } = request.headers;
    const foreign = this.#sockets.node.addresses.refuse(host, origin);
    const huddle = huddleAt(request.url ?? '');
    if (foreign) reject(stream, '403 Forbidden', foreign);
    else if (huddle) this.#audio.upgrade(request, stream, head, huddle);
    else this.#server.handleUpgrade(request, stream, head, (socket) => this.#accept(socket, stream, host));
  }

  get size(): number {
    return this.#server.clients.size;
  }

  /** Tells each client, and cuts off those that have not hung up within `ms`. */
  async close(ms: number): Promise<void> {
    this.#audio.close();
    for (const connection of this.#sockets.fanOut.connections) connection.close(shuttingDown().wire, GOING_AWAY);
    const force = setTimeout(() => {
      for (const socket of this.#server.clients) socket.terminate();
    }, ms);
    await new Promise((closed) => this.#server.close(closed));
    clearTimeout(force);
  }

  #accept(socket: WebSocket, stream: Duplex, host: string): void {
    const { node, fanOut } = this.#sockets;
    const connection = new Connection(socket, stream);
    const session = new Session(this.#sockets, connection, socket, host);
    fanOut.connections.add(connection);
    this.#makeRoomFor(connection);

    let missed = 0;
    const pings = setInterval(() => (missed++ < MISSED_PONGS ? socket.ping() : socket.terminate()), PING_EVERY);
    const deadline = setTimeout(() => {
      if (connection.pubkey === null)
        connection.close(`auth-required: answer the AUTH challenge within ${AUTH_WITHIN / SECOND} s`);
    }, AUTH_WITHIN);
    socket.on('pong', () => {
      missed = 0;
    });
    socket.on('message', (data) => session.receive(String(data)));
    // `ws` has already closed the socket with the code that names the fault.
    socket.on('error', (error) => node.log.debug({ err: error }, 'a socket failed'));
    socket.on('close', () => {
      clearInterval(pings);
      clearTimeout(deadline);
      this.#strangers.delete(connection);
      fanOut.connections.delete(connection);
      for (const subscription of connection.subscriptions.values()) fanOut.end(subscription);
      if (connection.pubkey !== null) node.presences.disconnected(connection.pubkey);
    });
  }

  /** The oldest stranger goes, and not the newest, so that idle sockets cannot keep members out. */
  #makeRoomFor(newcomer: Connection): void {
    for (const stranger of this.#strangers) if (stranger.pubkey !== null) this.#strangers.delete(stranger);
    const [oldest] = this.#strangers.add(newcomer);
    if (!oldest || this.#strangers.size <= limits.unauthenticatedSockets) return;
    this.#strangers.delete(oldest);
    oldest.close(`rate-limited: more than ${limits.unauthenticatedSockets} sockets have not signed in; retry in 1s`);
  }
}
