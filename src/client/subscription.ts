import type WebSocket from 'isomorphic-ws';
import { openSocket } from '#network';
import { errorFromWire, type WilcoError } from '../protocol/errors.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { WireFilter } from '../protocol/filter.ts';
import { Kind } from '../protocol/kinds.ts';
import { socketUrl } from '../protocol/links.ts';
import { SECOND } from '../protocol/time.ts';
import { type Transport, unreachable } from './transport.ts';

export interface SubscribeOptions {
  filters: WireFilter[];
  /** Replay what was stored after this sequence number. Without it, only what happens from now on comes. */
  afterSeq?: number;
  /** `seq` is null for an ephemeral event. */
  onEvent: (event: NostrEvent, seq: number | null) => void;
  /** Called on each (re)connection, once caught up. `restored`: the log is another one, so fetch afresh. */
  onLive?: (state: { restored: boolean }) => void;
  /** A retryable error is followed by a new connection. Any other ends the subscription. */
  onError: (error: WilcoError) => void;
}

type Frame =
  | ['AUTH', string]
  | ['OK', string, boolean, string]
  | ['EVENT', string, NostrEvent, { seq: number }?]
  | ['EOSE', string, { head: number; log: string }?]
  | ['CLOSED', string, string]
  | ['NOTICE', string];

const FOLLOW = 'follow';
const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 2 * SECOND;
/** Browsers cannot see pings, so a quiet socket is probed with a request that matches nothing. */
const PROBE_AFTER = 5 * SECOND;
const SIGN_IN_WITHIN = 10 * SECOND;
/** For the relay's first frame. It grows each time that it is missed, in case the line is only slow. */
const FIRST_PATIENCE = 2 * SECOND;

/** Follows the log on a socket of its own, and resumes by sequence number whenever the connection is lost. */
export class Subscription {
  readonly #transport: Transport;
  readonly #options: SubscribeOptions;
  #socket: WebSocket | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #cursor: number | undefined;
  #log: string | undefined;
  #pause = FIRST_PAUSE;
  #closed = false;

  /** @internal */
  constructor(transport: Transport, options: SubscribeOptions) {
    this.#transport = transport;
    this.#options = options;
    this.#cursor = options.afterSeq;
    void this.#connect();
  }

  close(): void {
    this.#closed = true;
    this.#hangUp();
  }

  async #connect(): Promise<void> {
    try {
      // This also sets the clock that AUTH is signed with.
      await this.#transport.signIn(SIGN_IN_WITHIN);
    } catch (error) {
      return this.#fail(error as WilcoError);
    }
    this.#open();
  }

  #open(patience = FIRST_PATIENCE): void {
    if (this.#closed) return;
    const socket = openSocket(socketUrl(this.#transport.url));
    this.#socket = socket;
    const lost = (why: string): void => {
      if (this.#socket === socket) this.#fail(unreachable(this.#transport.url, why));
    };
    socket.onerror = (event) => lost(event.message);
    socket.onclose = () => lost('the connection closed');
    socket.onmessage = ({ data }) => {
      if (this.#socket !== socket) return;
      this.#watchSilence();
      this.#receive(JSON.parse(String(data)) as Frame);
    };
    this.#after(patience, () => {
      if (patience > PROBE_AFTER) return lost('it does not answer');
      // With a sign-in between, a balancer that alternates would give the socket to the frozen node every time.
      this.#hangUp();
      this.#open(1.5 * patience);
    });
  }

  #receive(frame: Frame): void {
    if (frame[0] === 'AUTH') this.#authenticate(frame[1]);
    else if (frame[0] === 'OK' && frame[2]) this.#request();
    else if (frame[0] === 'OK') this.#fail(errorFromWire(frame[3]));
    else if (frame[0] === 'CLOSED') this.#fail(errorFromWire(frame[2]));
    else if (frame[0] === 'EOSE' && frame[1] === FOLLOW && frame[2]) this.#caughtUp(frame[2]);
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

  #request(): void {
    // A number past the head means "from now on".
    const after_seq = this.#cursor ?? Number.MAX_SAFE_INTEGER;
    this.#send('REQ', FOLLOW, ...this.#options.filters.map((filter) => ({ ...filter, after_seq })));
  }

  #caughtUp({ head, log }: { head: number; log: string }): void {
    const restored = this.#log !== undefined && this.#log !== log;
    this.#log = log;
    this.#cursor = head;
    this.#pause = FIRST_PAUSE;
    this.#options.onLive?.({ restored });
  }

  #watchSilence(): void {
    this.#after(PROBE_AFTER, () => {
      this.#send('REQ', 'probe', { ids: [] });
      this.#after(PROBE_AFTER, () => this.#fail(unreachable(this.#transport.url, 'it does not answer')));
    });
  }

  #fail(error: WilcoError): void {
    if (this.#closed) return;
    this.#hangUp();
    if (error.retryable) {
      this.#after(this.#pause * (0.5 + Math.random()), () => void this.#connect());
      this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE);
    }
    this.#options.onError(error);
  }

  #send(...frame: unknown[]): void {
    const socket = this.#socket;
    if (socket && socket.readyState === socket.OPEN) socket.send(JSON.stringify(frame));
  }

  #after(ms: number, act: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(act, ms);
  }

  #hangUp(): void {
    const socket = this.#socket;
    this.#socket = undefined;
    clearTimeout(this.#timer);
    // A polite close would keep Node alive for half a minute if the relay is frozen. Browsers have only that one.
    if (socket?.terminate) socket.terminate();
    else socket?.close();
  }
}
