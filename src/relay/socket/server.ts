// The WebSocket server for Nostr clients.
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { huddleAt } from '../../protocol/huddles.ts';
import { limits } from '../../protocol/limits.ts';
import { SECOND } from '../../protocol/time.ts';
import { shuttingDown } from '../core/errors.ts';
import type { RelayNode } from '../core/node.ts';
import { AudioServer } from '../features/huddles/audio-server.ts';
import { LiveUpdates } from '../live/live-updates.ts';
import { Connection } from './connection.ts';
import { FanOut } from './fan-out.ts';
import type { OutsideAgents } from './outside-agents.ts';
import { Session } from './session.ts';
import type { SocketDeps } from './subscribe.ts';

/** Long enough for a person to approve the sign-in in a signer. */
const AUTH_TIMEOUT_MS = 30 * SECOND;
const PING_INTERVAL_MS = 30 * SECOND;
const MAX_MISSED_PONGS = 3;
const GOING_AWAY = 1001;

function reject(stream: Duplex, status: string, reason: string): void {
  stream.on('error', () => stream.destroy());
  stream.end(
    `HTTP/1.1 ${status}\r\nconnection: close\r\ncontent-type: application/json\r\n\r\n${JSON.stringify({ error: reason })}`,
  );
}

/** Accepts sockets, and closes those that do not sign in or do not answer pings. */
export class SocketServer {
  // An event that is somewhat over the limit is still read, so that its OK can say why it is refused.
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: 4 * limits.frameBytes });
  readonly #deps: SocketDeps;
  readonly #audio: AudioServer;
  /** The connections that have not signed in, oldest first. */
  readonly #unauthenticated = new Set<Connection>();

  constructor(node: RelayNode, outsideAgents: OutsideAgents) {
    const updates = new LiveUpdates(node);
    this.#deps = { node, outsideAgents, fanOut: new FanOut(node, outsideAgents, updates), updates };
    this.#audio = new AudioServer(node);
    node.feed.listen(this.#deps.fanOut);
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const { host = '', origin } = request.headers;
    const problem = this.#deps.node.addresses.refuseHostOrOrigin(host, origin);
    const huddle = huddleAt(request.url ?? '');
    if (problem) reject(stream, '403 Forbidden', problem);
    else if (huddle) this.#audio.upgrade(request, stream, head, huddle);
    else this.#server.handleUpgrade(request, stream, head, (socket) => this.#accept(socket, stream, host));
  }

  get size(): number {
    return this.#server.clients.size;
  }

  /** Asks each client to close, and terminates the sockets that are still open after `ms`. */
  async close(ms: number): Promise<void> {
    this.#audio.close();
    for (const connection of this.#deps.fanOut.connections) connection.close(shuttingDown().wire, GOING_AWAY);
    const force = setTimeout(() => {
      for (const socket of this.#server.clients) socket.terminate();
    }, ms);
    await new Promise((closed) => this.#server.close(closed));
    clearTimeout(force);
    await this.#deps.updates.close();
  }

  #accept(socket: WebSocket, stream: Duplex, host: string): void {
    const { node, fanOut, updates } = this.#deps;
    const connection = new Connection(socket, stream);
    const session = new Session(this.#deps, connection, socket, host);
    fanOut.connections.add(connection);
    this.#makeRoomFor(connection);

    let missed = 0;
    const pings = setInterval(
      () => (missed++ < MAX_MISSED_PONGS ? socket.ping() : socket.terminate()),
      PING_INTERVAL_MS,
    );
    const deadline = setTimeout(() => {
      if (connection.signer === null)
        connection.close(`auth-required: answer the AUTH challenge within ${AUTH_TIMEOUT_MS / SECOND} s`);
    }, AUTH_TIMEOUT_MS);
    socket.on('pong', () => {
      missed = 0;
    });
    socket.on('message', (data) => session.receive(String(data)));
    // `ws` has already closed the socket, with the close code for this error.
    socket.on('error', (error) => node.log.debug({ err: error }, 'a socket failed'));
    socket.on('close', () => {
      clearInterval(pings);
      clearTimeout(deadline);
      this.#unauthenticated.delete(connection);
      fanOut.connections.delete(connection);
      for (const subscription of connection.subscriptions.values()) fanOut.end(subscription);
      if (connection.updates) updates.delete(connection.updates);
      if (connection.signer) node.presences.removeSocket(connection.signer.account);
    });
  }

  /** Closes the oldest unauthenticated socket, not the newest, so that idle sockets cannot keep members out. */
  #makeRoomFor(connection: Connection): void {
    for (const other of this.#unauthenticated) if (other.signer) this.#unauthenticated.delete(other);
    const [oldest] = this.#unauthenticated.add(connection);
    if (!oldest || this.#unauthenticated.size <= limits.unauthenticatedSockets) return;
    this.#unauthenticated.delete(oldest);
    oldest.close(`rate-limited: more than ${limits.unauthenticatedSockets} sockets have not signed in; retry in 1s`);
  }
}
