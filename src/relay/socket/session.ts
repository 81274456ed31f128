// One client's frames (NIP-01, NIP-42, NIP-45). Each gets an answer, whatever is wrong with it.
import type { WebSocket } from 'ws';
import { z } from 'zod';
import { firstIssue, Refusal } from '../../protocol/errors.ts';
import { eventSchema, jsonOf, type NostrEvent } from '../../protocol/event.ts';
import { randomHex } from '../../protocol/keys.ts';
import { limits } from '../../protocol/limits.ts';
import { didYouMean } from '../../protocol/nearest.ts';
import { asRefusal, shuttingDown } from '../core/errors.ts';
import { ingest, okText } from '../core/ingest.ts';
import { checkFilters, countEvents } from '../core/read-events.ts';
import { checkValueCount } from '../core/size-limits.ts';
import { admit } from '../features/members/admission.ts';
import type { Connection } from './connection.ts';
import { type Sockets, subscribe } from './subscribe.ts';

const TYPES = ['EVENT', 'REQ', 'CLOSE', 'COUNT', 'AUTH'];
const frameSchema = jsonOf(z.tuple([z.string()], z.unknown()));
const claimedId = z.object({ id: z.string().max(64) });
const subscriptionId = z.string().min(1).max(limits.subscriptionIdLength);

/** Reading pauses while this many of a client's events, or of its queries, are being worked on. */
const MOST_EVENTS = 512;
const MOST_QUERIES = 8;

function checkFrameSize(text: string, json: unknown): void {
  if (Buffer.byteLength(text) > limits.frameBytes)
    throw new Refusal('invalid', `a frame has at most ${limits.frameBytes} bytes`);
  checkValueCount(json);
}

function parseEvent(raw: unknown): NostrEvent {
  const parsed = eventSchema.safeParse(raw);
  if (!parsed.success) throw new Refusal('invalid', `malformed event: ${firstIssue(parsed.error)}`);
  return parsed.data;
}

export class Session {
  readonly #sockets: Sockets;
  readonly #connection: Connection;
  readonly #socket: WebSocket;
  readonly #host: string;
  readonly #challenge = randomHex(32);
  /** Frames that wait, behind an AUTH or for room. */
  readonly #inbox: string[] = [];
  readonly #busy = { events: 0, queries: 0, auth: 0 };
  /** Frames that wait for this node to catch up with the others. */
  #arriving = 0;

  constructor(sockets: Sockets, connection: Connection, socket: WebSocket, host: string) {
    this.#sockets = sockets;
    this.#connection = connection;
    this.#socket = socket;
    this.#host = host;
    connection.send('AUTH', this.#challenge);
  }

  receive(text: string): void {
    const { cluster } = this.#sockets.node;
    if (++this.#arriving > MOST_EVENTS) this.#socket.pause();
    // Its sender may have just written through another node.
    cluster.afterCatchingUp(
      () => {
        this.#arriving--;
        this.#inbox.push(text);
        this.#work();
      },
      () => this.#connection.close('error: this node cannot reach the database; connect again'),
    );
  }

  #work(): void {
    const busy = this.#busy;
    while (this.#inbox.length > 0 && busy.auth === 0 && busy.events < MOST_EVENTS && busy.queries < MOST_QUERIES) {
      this.#handle(this.#inbox.shift() as string);
    }
    if (this.#inbox.length > 0) this.#socket.pause();
    else if (this.#socket.isPaused && this.#arriving <= MOST_EVENTS) this.#socket.resume();
  }

  #handle(text: string): void {
    const connection = this.#connection;
    const frame = frameSchema.safeParse(text);
    const [type = '', first, ...rest] = frame.data ?? [];
    // A parse that fails is slow, and an event would fail this one.
    const id = typeof first === 'string' ? subscriptionId.safeParse(first).data : undefined;
    if (!frame.success) {
      connection.send(
        'NOTICE',
        `invalid: a frame is a JSON array that begins with its type: ${firstIssue(frame.error)}`,
      );
    } else if (type === 'EVENT' || type === 'AUTH') {
      const eventId = claimedId.safeParse(first).data?.id ?? '';
      const take = async (): Promise<void> => {
        checkFrameSize(text, frame.data);
        const reply = await (type === 'AUTH' ? this.#authenticate(first) : this.#publish(first));
        connection.send('OK', eventId, true, reply);
      };
      void this.#run(type === 'AUTH' ? 'auth' : 'events', take, (why) => connection.send('OK', eventId, false, why));
    } else if (!TYPES.includes(type)) {
      connection.send('NOTICE', `invalid: unknown frame type.${didYouMean(type, TYPES)}`);
    } else if (id === undefined) {
      const why = `invalid: a subscription id is a string of 1 to ${limits.subscriptionIdLength} characters`;
      if (typeof first === 'string' && type !== 'CLOSE') connection.send('CLOSED', first, why);
      else connection.send('NOTICE', why);
    } else if (type === 'CLOSE') {
      const subscription = connection.subscriptions.get(id);
      if (subscription) this.#sockets.fanOut.end(subscription);
    } else {
      const ask = async (): Promise<void> => {
        checkFrameSize(text, frame.data);
        await this.#query(type, id, rest);
      };
      void this.#run('queries', ask, (why) => connection.send('CLOSED', id, why));
    }
  }

  async #run(
    what: 'events' | 'queries' | 'auth',
    work: () => Promise<void>,
    refuse: (why: string) => void,
  ): Promise<void> {
    this.#busy[what]++;
    await work().catch((error) => refuse(asRefusal(this.#sockets.node, error).wire));
    this.#busy[what]--;
    this.#work();
  }

  #identity(): string {
    if (this.#connection.pubkey === null) throw new Refusal('auth-required', 'not authenticated');
    return this.#connection.pubkey;
  }

  #publish(raw: unknown): Promise<string> {
    const { node } = this.#sockets;
    if (node.isClosing) throw shuttingDown();
    return ingest(node, this.#identity(), parseEvent(raw), okText).finally(node.activeRequests.begin());
  }

  async #query(type: string, id: string, filters: unknown[]): Promise<void> {
    const { node } = this.#sockets;
    const reader = this.#identity();
    if (type === 'REQ') await subscribe(this.#sockets, this.#connection, reader, id, filters);
    else
      this.#connection.send('COUNT', id, {
        count: await countEvents(node, reader, checkFilters(node, reader, filters, 'socket')),
      });
  }

  async #authenticate(raw: unknown): Promise<string> {
    const event = parseEvent(raw);
    const { node } = this.#sockets;
    const connection = this.#connection;
    // Some clients answer the challenge once for each request that was refused before their first answer.
    if (connection.pubkey !== null && connection.pubkey !== event.pubkey)
      throw new Refusal('auth-required', 'already authenticated');
    await node.auth.socket(event, { challenge: this.#challenge, host: this.#host });
    await admit(node, event);
    if (connection.pubkey === null && connection.isOpen) {
      connection.pubkey = event.pubkey;
      node.presences.connected(event.pubkey);
    }
    return '';
  }
}
