// Handles one client's frames (NIP-01, NIP-42, NIP-45). Even a malformed frame gets a response.
import type { WebSocket } from 'ws';
import { z } from 'zod';
import { checkKey } from '../../policy/keys.ts';
import { didYouMean } from '../../protocol/did-you-mean.ts';
import { firstIssue, Refusal } from '../../protocol/errors.ts';
import { eventSchema, jsonOf, type NostrEvent } from '../../protocol/event.ts';
import { randomHex } from '../../protocol/keys.ts';
import { limits } from '../../protocol/limits.ts';
import { asRefusal, shuttingDown } from '../core/errors.ts';
import { ingest, okText } from '../core/ingest.ts';
import { checkFilters, countEvents } from '../core/read-events.ts';
import type { Signer } from '../core/signer.ts';
import { refuseFrameSize } from '../core/size-limits.ts';
import { admit } from '../features/members/admission.ts';
import type { Connection } from './connection.ts';
import { type SocketDeps, subscribe } from './subscribe.ts';
import { followUpdates } from './updates.ts';

const FRAME_TYPES = ['EVENT', 'REQ', 'CLOSE', 'COUNT', 'AUTH', 'UPDATES'];
const frameSchema = jsonOf(z.tuple([z.string()], z.unknown()));
const claimedId = z.object({ id: z.string().max(64) });
const subscriptionId = z.string().min(1).max(limits.subscriptionIdLength);

/** Reading pauses while this many of a client's events, or of its queries, are in progress. */
const MAX_PENDING_EVENTS = 512;
const MAX_PENDING_QUERIES = 8;

/** Says that a frame is too large. It is never parsed, so the id that its sender waits for is found by pattern. */
function replyToOversized(text: string, reason: string): unknown[] {
  const [, type, subscription] = /^\s*\[\s*"(EVENT|AUTH|REQ|COUNT)"\s*,\s*(?:"([^"\\]{1,256})")?/.exec(text) ?? [];
  if (type === 'EVENT' || type === 'AUTH')
    return ['OK', /"id"\s*:\s*"(\w{1,64})"/.exec(text)?.[1] ?? '', false, reason];
  return subscription === undefined ? ['NOTICE', reason] : ['CLOSED', subscription, reason];
}

function parseEvent(raw: unknown): NostrEvent {
  const parsed = eventSchema.safeParse(raw);
  if (!parsed.success) throw new Refusal('invalid', `malformed event: ${firstIssue(parsed.error)}`);
  return parsed.data;
}

export class Session {
  readonly #deps: SocketDeps;
  readonly #connection: Connection;
  readonly #socket: WebSocket;
  readonly #host: string;
  readonly #challenge = randomHex(32);
  /** Frames that are waiting for an AUTH to finish, or for a free slot. */
  readonly #queue: string[] = [];
  readonly #pending = { events: 0, queries: 0, auth: 0 };
  /** How many frames are waiting for this node to catch up with the others. */
  #catchingUp = 0;

  constructor(deps: SocketDeps, connection: Connection, socket: WebSocket, host: string) {
    this.#deps = deps;
    this.#connection = connection;
    this.#socket = socket;
    this.#host = host;
    connection.send('AUTH', this.#challenge);
  }

  receive(text: string): void {
    const { cluster } = this.#deps.node;
    if (++this.#catchingUp > MAX_PENDING_EVENTS) this.#socket.pause();
    // The sender may have just written through another node.
    cluster.afterCatchingUp(
      () => {
        this.#catchingUp--;
        this.#queue.push(text);
        this.#processQueue();
      },
      () => this.#connection.close('error: this node cannot reach the database; connect again'),
    );
  }

  #processQueue(): void {
    const pending = this.#pending;
    while (
      this.#queue.length > 0 &&
      pending.auth === 0 &&
      pending.events < MAX_PENDING_EVENTS &&
      pending.queries < MAX_PENDING_QUERIES
    ) {
      this.#handle(this.#queue.shift() as string);
    }
    if (this.#queue.length > 0) this.#socket.pause();
    else if (this.#socket.isPaused && this.#catchingUp <= MAX_PENDING_EVENTS) this.#socket.resume();
  }

  #handle(text: string): void {
    const connection = this.#connection;
    const oversized = refuseFrameSize(text);
    if (oversized) {
      connection.send(...replyToOversized(text, oversized.wire));
      return;
    }
    const frame = frameSchema.safeParse(text);
    const [type = '', first, ...rest] = frame.data ?? [];
    // A failing parse is slow, so this one is skipped for events, which would always fail it.
    const id = typeof first === 'string' ? subscriptionId.safeParse(first).data : undefined;
    if (!frame.success) {
      connection.send(
        'NOTICE',
        `invalid: a frame is a JSON array that begins with its type: ${firstIssue(frame.error)}`,
      );
    } else if (type === 'EVENT' || type === 'AUTH') {
      const eventId = claimedId.safeParse(first).data?.id ?? '';
      const handleEvent = async (): Promise<void> => {
        const reply = await (type === 'AUTH' ? this.#authenticate(first) : this.#publish(first));
        connection.send('OK', eventId, true, reply);
      };
      void this.#run(type === 'AUTH' ? 'auth' : 'events', handleEvent, (reason) =>
        connection.send('OK', eventId, false, reason),
      );
    } else if (!FRAME_TYPES.includes(type)) {
      connection.send('NOTICE', `invalid: unknown frame type.${didYouMean(type, FRAME_TYPES)}`);
    } else if (id === undefined) {
      const reason = `invalid: a subscription id is a string of 1 to ${limits.subscriptionIdLength} characters`;
      if (typeof first === 'string' && type !== 'CLOSE') connection.send('CLOSED', first, reason);
      else connection.send('NOTICE', reason);
    } else if (type === 'CLOSE') {
      const subscription = connection.subscriptions.get(id);
      if (subscription) this.#deps.fanOut.end(subscription);
    } else {
      void this.#run(
        'queries',
        () => this.#query(type, id, rest),
        (reason) => connection.send('CLOSED', id, reason),
      );
    }
  }

  async #run(
    category: 'events' | 'queries' | 'auth',
    work: () => Promise<void>,
    refuse: (reason: string) => void,
  ): Promise<void> {
    this.#pending[category]++;
    await work().catch((error) => refuse(asRefusal(this.#deps.node, error).wire));
    this.#pending[category]--;
    this.#processQueue();
  }

  #requireSigner(): Signer {
    const { signer } = this.#connection;
    if (!signer) throw new Refusal('auth-required', 'not authenticated');
    const refusal = checkKey(signer.node.store.directory, signer.key);
    if (refusal) throw refusal;
    return signer;
  }

  #publish(raw: unknown): Promise<string> {
    if (this.#deps.node.isClosing) throw shuttingDown();
    const { node, account } = this.#requireSigner();
    return ingest(node, account, parseEvent(raw), okText).finally(node.activeRequests.begin());
  }

  async #query(type: string, id: string, filters: unknown[]): Promise<void> {
    const signer = this.#requireSigner();
    const { node, account: reader } = signer;
    if (type === 'UPDATES') followUpdates(this.#deps.updates, this.#connection, signer, id, filters[0]);
    else if (type === 'REQ') await subscribe(this.#deps, this.#connection, reader, id, filters);
    else
      this.#connection.send('COUNT', id, {
        count: await countEvents(node, reader, checkFilters(node, reader, filters, 'socket')),
      });
  }

  async #authenticate(raw: unknown): Promise<string> {
    const event = parseEvent(raw);
    const { node } = this.#deps;
    const connection = this.#connection;
    // Some clients answer the challenge again for each request that was refused before they signed in.
    if (connection.signer && connection.signer.key !== event.pubkey)
      throw new Refusal('auth-required', 'already authenticated');
    await node.auth.verifySocket(event, { challenge: this.#challenge, host: this.#host });
    const signer = await admit(node, event);
    if (!connection.signer && connection.isOpen) {
      if (this.#deps.fanOut.connectionsOf(signer.account).length >= limits.memberSockets)
        throw new Refusal('rate-limited', `a member has at most ${limits.memberSockets} sockets open; retry in 30s`);
      connection.signer = signer;
      node.presences.addSocket(signer.account);
    }
    return '';
  }
}
