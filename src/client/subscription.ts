import type WebSocket from 'isomorphic-ws';
import { openSocket } from '#network';
import { errorFromWire, type WilcoError } from '../protocol/errors.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { WireFilter } from '../protocol/filter.ts';
import { Kind } from '../protocol/kinds.ts';
import { socketUrl } from '../protocol/links.ts';
import { SECOND } from '../protocol/time.ts';
import type { Update, UpdatesRequest } from '../protocol/update-schemas.ts';
import { type Transport, unreachableError } from './transport.ts';

export interface SubscribeOptions {
  filters: WireFilter[];
  /** Replay the events stored after this sequence number. By default you get only new events. */
  afterSeq?: number;
  /** `seq` is null for an ephemeral event. */
  onEvent: (event: NostrEvent, seq: number | null) => void;
  /**
   * Called after each connection or reconnection, once the subscription has caught up. `restored` means that the relay
   * has a different log, as after restoring a backup, so you should reload your data.
   */
  onLive?: (state: { restored: boolean }) => void;
  /** After a retryable error the subscription reconnects. Any other error ends it. */
  onError: (error: WilcoError) => void;
  /** @internal Live updates, on the same socket. They tell what was missed, so no events are replayed. */
  updates?: { request(): UpdatesRequest; onUpdate(update: Update): void };
}

type Frame =
  | ['AUTH', string]
  | ['OK', string, boolean, string]
  | ['EVENT', string, NostrEvent, { seq: number }?]
  | ['UPDATE', string, Update]
  | ['EOSE', string, { head: number; log: string }?]
  | ['CLOSED', string, string]
  | ['NOTICE', string];

const SUBSCRIPTION_ID = 'follow';
const UPDATES_ID = 'updates';
const MIN_RECONNECT_MS = 100;
const MAX_RECONNECT_MS = 2 * SECOND;
/** Browsers cannot see pings, so after this much silence the socket is probed with a request that matches nothing. */
const PROBE_AFTER_MS = 5 * SECOND;
const SIGN_IN_TIMEOUT_MS = 10 * SECOND;
/** How long to wait for the relay's first frame. It grows after each timeout, in case the connection is only slow. */
const OPEN_TIMEOUT_MS = 2 * SECOND;

/** Follows the relay's events on its own socket. If the connection is lost, it resumes by sequence number. */
export class Subscription {
  readonly #transport: Transport;
  readonly #options: SubscribeOptions;
  #socket: WebSocket | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #cursor: number | undefined;
  #log: string | undefined;
  #pause = MIN_RECONNECT_MS;
  #closed = false;
  /** What has been requested on the present socket. */
  #requested: 'nothing' | 'updates' | 'all' = 'nothing';

  /** @internal */
  constructor(transport: Transport, options: SubscribeOptions) {
    this.#transport = transport;
    this.#options = options;
    this.#cursor = options.afterSeq;
    void this.#connect();
  }

  close(): void {
    this.#closed = true;
    this.#disconnect();
  }

  /** @internal Sends the request for updates again, because it has changed. */
  requestUpdates(): void {
    if (this.#requested !== 'nothing') this.#send('UPDATES', UPDATES_ID, this.#options.updates?.request());
  }

  async #connect(): Promise<void> {
    try {
      // Signing in also syncs the clock that the AUTH event is signed with.
      await this.#transport.signIn(SIGN_IN_TIMEOUT_MS);
    } catch (error) {
      return this.#fail(error as WilcoError);
    }
    this.#open();
  }

  #open(timeoutMs = OPEN_TIMEOUT_MS): void {
    if (this.#closed) return;
    const socket = openSocket(socketUrl(this.#transport.url));
    this.#socket = socket;
    const lost = (why: string): void => {
      if (this.#socket === socket) this.#fail(unreachableError(this.#transport.url, why));
    };
    socket.onerror = (event) => lost(event.message);
    socket.onclose = () => lost('the connection closed');
    socket.onmessage = ({ data }) => {
      if (this.#socket !== socket) return;
      this.#watchSilence();
      this.#receive(JSON.parse(String(data)) as Frame);
    };
    this.#setTimer(timeoutMs, () => {
      if (timeoutMs > PROBE_AFTER_MS) return lost('it does not answer');
      // Reopen without signing in again. Otherwise a round-robin load balancer would send the sign-in to the healthy
      // node and the socket to the frozen node, every time.
      this.#disconnect();
      this.#open(1.5 * timeoutMs);
    });
  }

  #receive(frame: Frame): void {
    if (frame[0] === 'AUTH') this.#authenticate(frame[1]);
    else if (frame[0] === 'OK' && frame[2]) this.#begin();
    else if (frame[0] === 'OK') void this.#refused(errorFromWire(frame[3]));
    else if (frame[0] === 'CLOSED') void this.#refused(errorFromWire(frame[2]));
    else if (frame[0] === 'EOSE' && frame[1] === SUBSCRIPTION_ID && frame[2]) this.#caughtUp(frame[2]);
    else if (frame[0] === 'EOSE' && frame[1] === UPDATES_ID && this.#requested === 'updates') this.#request();
    else if (frame[0] === 'UPDATE') this.#options.updates?.onUpdate(frame[2]);
    else if (frame[0] === 'EVENT') {
      this.#cursor = frame[3]?.seq ?? this.#cursor;
      this.#options.onEvent(frame[2], frame[3]?.seq ?? null);
    }
  }

  #authenticate(challenge: string): void {
    const { key, authTag } = this.#transport.credentials;
    const tags = [['relay', socketUrl(this.#transport.url)], ['challenge', challenge], ...(authTag ? [authTag] : [])];
    this.#send('AUTH', key.sign({ kind: Kind.socketAuth, tags, content: '' }, this.#transport.now()));
  }

  /** Updates come first, so that `onLive` means that they have caught up too. */
  #begin(): void {
    this.#requested = 'updates';
    if (this.#options.updates) this.requestUpdates();
    else this.#request();
  }

  #request(): void {
    this.#requested = 'all';
    // A number past the head means "from now on".
    const after_seq = (this.#options.updates ? undefined : this.#cursor) ?? Number.MAX_SAFE_INTEGER;
    this.#send('REQ', SUBSCRIPTION_ID, ...this.#options.filters.map((filter) => ({ ...filter, after_seq })));
  }

  #caughtUp({ head, log }: { head: number; log: string }): void {
    const restored = this.#log !== undefined && this.#log !== log;
    this.#log = log;
    this.#cursor = head;
    this.#pause = MIN_RECONNECT_MS;
    this.#options.onLive?.({ restored });
  }

  #watchSilence(): void {
    this.#setTimer(PROBE_AFTER_MS, () => {
      this.#send('REQ', 'probe', { ids: [] });
      this.#setTimer(PROBE_AFTER_MS, () => this.#fail(unreachableError(this.#transport.url, 'it does not answer')));
    });
  }

  /** A frame has only text. If the key has lost access, signing in over HTTP gives the reason and the advice. */
  async #refused(error: WilcoError): Promise<void> {
    if (error.code !== 'auth_error') return this.#fail(error);
    this.#disconnect();
    try {
      await this.#transport.signIn(SIGN_IN_TIMEOUT_MS);
    } catch (explained) {
      return this.#fail(explained as WilcoError);
    }
    this.#fail(error);
  }

  #fail(error: WilcoError): void {
    if (this.#closed) return;
    this.#disconnect();
    if (error.retryable) {
      this.#setTimer(this.#pause * (0.5 + Math.random()), () => void this.#connect());
      this.#pause = Math.min(2 * this.#pause, MAX_RECONNECT_MS);
    }
    this.#options.onError(error);
  }

  #send(...frame: unknown[]): void {
    const socket = this.#socket;
    if (socket && socket.readyState === socket.OPEN) socket.send(JSON.stringify(frame));
  }

  #setTimer(ms: number, callback: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(callback, ms);
  }

  #disconnect(): void {
    const socket = this.#socket;
    this.#socket = undefined;
    this.#requested = 'nothing';
    clearTimeout(this.#timer);
    // `close` would keep Node alive for half a minute if the relay is frozen. Browsers have no `terminate`.
    if (socket?.terminate) socket.terminate();
    else socket?.close();
  }
}
