// The audio socket: a challenge, an auth frame, and then Opus.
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
import { Calls } from './calls.ts';

const JOIN_WITHIN = 30 * SECOND;
const PING_EVERY = 5 * SECOND;
const MISSED_PONGS = 3;

const [authFrame, muteFrame] = [jsonOf(authFrameSchema), jsonOf(muteFrameSchema)];

function parse<Frame>(schema: z.ZodType<Frame, string>, data: Buffer): Frame {
  const parsed = schema.safeParse(String(data));
  if (!parsed.success) throw new Refusal('invalid', `malformed frame: ${firstIssue(parsed.error)}`);
  return parsed.data;
}

interface Caller {
  line: AudioSocket;
  huddle: string;
  host: string;
  challenge: string;
  hasAnswered: boolean;
  peer?: Peer;
}

export class AudioServer {
  // A frame somewhat over the limit is still read, so that its sender can be told why the call ends.
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: 4 * limits.audioFrameBytes });
  readonly #node: RelayNode;
  readonly #calls: Calls;
  /** Those who have not joined yet, oldest first. */
  readonly #waiting = new Set<AudioSocket>();

  constructor(node: RelayNode) {
    this.#node = node;
    this.#calls = new Calls(node);
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer, huddle: string): void {
    const { host = '' } = request.headers;
    this.#server.handleUpgrade(request, stream, head, (socket) => this.#accept(socket, huddle, host));
  }

  close(): void {
    this.#calls.close();
    for (const socket of this.#server.clients) socket.terminate();
    this.#server.close();
  }

  #accept(socket: WebSocket, huddle: string, host: string): void {
    const line = new AudioSocket(socket);
    const caller: Caller = { line, huddle, host, challenge: randomHex(32), hasAnswered: false };
    const [oldest] = this.#waiting.add(line);
    if (oldest && this.#waiting.size > limits.unauthenticatedSockets)
      this.#turnAway(oldest, new Refusal('rate-limited', 'too many audio sockets have not signed in; retry in 1s'));

    let missed = 0;
    const pings = setInterval(() => (missed++ < MISSED_PONGS ? socket.ping() : socket.terminate()), PING_EVERY);
    const deadline = setTimeout(() => {
      if (caller.peer) return;
      this.#turnAway(line, new Refusal('auth-required', `answer the challenge within ${JOIN_WITHIN / SECOND} s`));
    }, JOIN_WITHIN);
    socket.on('pong', () => {
      missed = 0;
    });
    socket.on('message', (data: Buffer, isBinary) => {
      if (!line.isOpen) return;
      this.#receive(caller, data, isBinary).catch((error) => {
        this.#turnAway(line, asRefusal(this.#node, error));
        this.#forget(caller);
      });
    });
    socket.on('error', (error) => this.#node.log.debug({ err: error }, 'an audio socket failed'));
    socket.on('close', () => {
      clearInterval(pings);
      clearTimeout(deadline);
      this.#forget(caller);
    });
    line.tell({ type: 'challenge', challenge: caller.challenge });
  }

  async #receive(caller: Caller, data: Buffer, isBinary: boolean): Promise<void> {
    const { line, peer } = caller;
    const isInRate = line.meter(isBinary ? 'audio' : 'text', data.length);
    if (peer && !isBinary) this.#calls.of(peer)?.mute(peer, parse(muteFrame, data).muted);
    else if (peer && isInRate) this.#calls.of(peer)?.pass(peer, data);
    else if (peer) return;
    else if (isBinary || caller.hasAnswered)
      throw new Refusal('auth-required', 'send one auth frame, and await joined');
    else await this.#join(caller, parse(authFrame, data));
  }

  async #join(caller: Caller, { event, parent_channel_id, protocol_version: version }: AuthFrame): Promise<void> {
    const { line, huddle } = caller;
    const { pubkey } = event;
    caller.hasAnswered = true;
    await this.#node.auth.socket(event, caller);
    await this.#node.cluster.catchUp();
    await admit(this.#node, event);
    this.#node.rates.take('write', pubkey);
    caller.peer = await this.#calls.join(line, { huddle, pubkey }, { parent: parent_channel_id ?? undefined, version });
    this.#waiting.delete(line);
    if (!line.isOpen) this.#forget(caller);
  }

  #turnAway(line: AudioSocket, why: Refusal): void {
    this.#waiting.delete(line);
    line.hangUp(why);
  }

  #forget({ line, peer }: Caller): void {
    this.#waiting.delete(line);
    if (peer) this.#calls.leave(peer);
  }
}
