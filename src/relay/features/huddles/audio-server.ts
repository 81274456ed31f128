// Serves a huddle's audio socket: the relay sends a challenge, the client an auth frame, and then Opus audio flows.
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import type { z } from 'zod';
import { firstIssue, Refusal } from '../../../protocol/errors.ts';
import { jsonOf } from '../../../protocol/event.ts';
import { type AuthFrame, authFrameSchema, muteFrameSchema } from '../../../protocol/huddles.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { limits } from '../../../protocol/limits.ts';
import { SECOND } from '../../../protocol/time.ts';
import { asRefusal } from '../../core/errors.ts';
import type { RelayNode } from '../../core/node.ts';
import { admit } from '../members/admission.ts';
import { AudioSocket } from './audio-socket.ts';
import type { Peer } from './call.ts';
import { CallRegistry } from './call-registry.ts';

const JOIN_TIMEOUT_MS = 30 * SECOND;
const PING_INTERVAL_MS = 5 * SECOND;
const MAX_MISSED_PONGS = 3;

const [authFrame, muteFrame] = [jsonOf(authFrameSchema), jsonOf(muteFrameSchema)];

function parseFrame<Frame>(schema: z.ZodType<Frame, string>, data: Buffer): Frame {
  const parsed = schema.safeParse(String(data));
  if (!parsed.success) throw new Refusal('invalid', `malformed frame: ${firstIssue(parsed.error)}`);
  return parsed.data;
}

interface AudioClient {
  audioSocket: AudioSocket;
  huddle: string;
  host: string;
  challenge: string;
  hasSentAuth: boolean;
  peer?: Peer;
}

export class AudioServer {
  // A frame that is somewhat over the limit is still read, so that its sender can be told why the call ends.
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: 4 * limits.audioFrameBytes });
  readonly #node: RelayNode;
  readonly #calls: CallRegistry;
  /** The sockets that have not joined a call yet, oldest first. */
  readonly #unjoined = new Set<AudioSocket>();

  constructor(node: RelayNode) {
    this.#node = node;
    this.#calls = new CallRegistry(node);
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer, huddle: string): void {
    const { host = '' } = request.headers;
    this.#server.handleUpgrade(request, stream, head, (webSocket) => this.#accept(webSocket, huddle, host));
  }

  close(): void {
    this.#calls.close();
    for (const webSocket of this.#server.clients) webSocket.terminate();
    this.#server.close();
  }

  #accept(webSocket: WebSocket, huddle: string, host: string): void {
    const audioSocket = new AudioSocket(webSocket);
    const client: AudioClient = { audioSocket, huddle, host, challenge: randomHex(32), hasSentAuth: false };
    const [oldest] = this.#unjoined.add(audioSocket);
    if (oldest && this.#unjoined.size > limits.unauthenticatedSockets)
      this.#reject(oldest, new Refusal('rate-limited', 'too many audio sockets have not signed in; retry in 1s'));

    let missed = 0;
    const pings = setInterval(
      () => (missed++ < MAX_MISSED_PONGS ? webSocket.ping() : webSocket.terminate()),
      PING_INTERVAL_MS,
    );
    const deadline = setTimeout(() => {
      if (client.peer) return;
      this.#reject(
        audioSocket,
        new Refusal('auth-required', `answer the challenge within ${JOIN_TIMEOUT_MS / SECOND} s`),
      );
    }, JOIN_TIMEOUT_MS);
    webSocket.on('pong', () => {
      missed = 0;
    });
    webSocket.on('message', (data: Buffer, isBinary) => {
      if (!audioSocket.isOpen) return;
      this.#receive(client, data, isBinary).catch((error) => {
        this.#reject(audioSocket, asRefusal(this.#node, error));
        this.#remove(client);
      });
    });
    webSocket.on('error', (error) => this.#node.log.debug({ err: error }, 'an audio socket failed'));
    webSocket.on('close', () => {
      clearInterval(pings);
      clearTimeout(deadline);
      this.#remove(client);
    });
    audioSocket.sendControl({ type: 'challenge', challenge: client.challenge });
  }

  async #receive(client: AudioClient, data: Buffer, isBinary: boolean): Promise<void> {
    const { audioSocket, peer } = client;
    const isWithinRate = audioSocket.countFrame(isBinary ? 'audio' : 'text', data.length);
    if (peer && !isBinary) this.#calls.callOf(peer)?.mute(peer, parseFrame(muteFrame, data).muted);
    else if (peer && isWithinRate) this.#calls.callOf(peer)?.forwardAudio(peer, data);
    else if (peer) return;
    else if (isBinary || client.hasSentAuth)
      throw new Refusal('auth-required', 'send one auth frame, then wait for the joined frame');
    else await this.#join(client, parseFrame(authFrame, data));
  }

  async #join(client: AudioClient, { event, parent_channel_id, protocol_version: version }: AuthFrame): Promise<void> {
    const { audioSocket, huddle } = client;
    client.hasSentAuth = true;
    await this.#node.auth.verifySocket(event, client);
    await this.#node.cluster.catchUp();
    const { key, account: pubkey } = await admit(this.#node, event);
    this.#node.rates.take('write', pubkey);
    client.peer = await this.#calls.join(
      audioSocket,
      { huddle, pubkey, key },
      { parent: parent_channel_id ?? undefined, version },
    );
    this.#unjoined.delete(audioSocket);
    if (!audioSocket.isOpen) this.#remove(client);
  }

  #reject(audioSocket: AudioSocket, refusal: Refusal): void {
    this.#unjoined.delete(audioSocket);
    audioSocket.closeWith(refusal);
  }

  #remove({ audioSocket, peer }: AudioClient): void {
    this.#unjoined.delete(audioSocket);
    if (peer) this.#calls.leave(peer);
  }
}
