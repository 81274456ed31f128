// A raw Nostr client: it sends exactly what the test gives it, and records every frame that it receives.
import { once } from 'node:events';
import { beforeAll } from 'vitest';
import WebSocket from 'ws';
import { digest, type NostrEvent, type Tag, type Template } from '../../src/protocol/event.ts';
import { randomHex } from '../../src/protocol/keys.ts';
import type { Engine } from './engines.ts';
import { type Actor, relayOn, type TestRelay } from './relay.ts';
import { type Scope, suiteScope, testScope } from './scope.ts';

export type Signer = Pick<Actor, 'key' | 'authTag'>;

const TIMEOUT_MS = 30_000;

export const event = (kind: number, tags: Tag[] = [], content = ''): Template => ({ kind, tags, content });

/** A random tag keeps two equal templates of the same second apart. */
export const signed = ({ key }: Signer, template: Template, at = Date.now()) =>
  key.sign({ ...template, tags: [...template.tags, ['nonce', randomHex(4)]] }, at);

export class Wire {
  readonly frames = [];
  readonly socket: WebSocket;
  readonly closed: Promise<number>;
  signer: Signer;
  readonly #waiting = new Set<() => void>();

  constructor(url: string, scope: Scope = testScope, options?: WebSocket.ClientOptions) {
    this.socket = new WebSocket(url.replace(/^http/, 'ws'), options);
    this.closed = new Promise((resolve) => this.socket.on('close', resolve));
    this.socket.on('error', (error) => this.#record(['ERROR', error.message]));
    this.socket.on('message', (data) => this.#record(JSON.parse(String(data))));
    scope.atEnd(() => this.socket.terminate());
  }

  static async as(url: string, signer: Signer, scope?: Scope) {
    const wire = new Wire(url, scope);
    const refusal = await wire.signIn(signer);
    if (refusal) throw new Error(refusal);
    return wire;
  }

  /** The first frame from position `from` on that matches, whether it has already arrived or arrives later. */
  frame(matches: (frame) => unknown, from = 0) {
    return new Promise((resolve, reject) => {
      let at = from;
      const timer = setTimeout(() => {
        this.#waiting.delete(check);
        reject(
          new Error(`No frame matches ${matches}. The last: ${JSON.stringify(this.frames.slice(-3)).slice(0, 2000)}`),
        );
      }, TIMEOUT_MS).unref();
      const check = () => {
        while (at < this.frames.length && !matches(this.frames[at])) at++;
        if (at === this.frames.length) return;
        clearTimeout(timer);
        this.#waiting.delete(check);
        resolve(this.frames[at]);
      };
      this.#waiting.add(check);
      check();
    });
  }

  /** Sends a frame, or any text, and waits for the answer that matches. */
  exchange(frame: unknown[] | string, matches: (frame) => unknown) {
    const answer = this.frame(matches, this.frames.length);
    this.socket.send(typeof frame === 'string' ? frame : JSON.stringify(frame));
    return answer;
  }

  async authEvent({ key, authTag }: Signer, { at = Date.now(), relay = this.socket.url, tags = [] as Tag[] } = {}) {
    const [, challenge] = await this.frame(([type]) => type === 'AUTH');
    return key.sign(
      event(22242, [['relay', relay], ['challenge', challenge], ...(authTag ? [authTag] : []), ...tags]),
      at,
    );
  }

  /** Resolves with the refusal, or with null. */
  async signIn(signer: Signer, options?: Parameters<Wire['authEvent']>[1]): Promise<string | null> {
    this.signer = signer;
    const { ok, text } = await this.submit(await this.authEvent(signer, options), 'AUTH');
    return ok ? null : text;
  }

  async submit(sent: NostrEvent, type = 'EVENT') {
    const [, id, ok, text] = await this.exchange([type, sent], ([type, id]) => type === 'OK' && id === sent.id);
    return { id, ok, text };
  }

  try(template: Template, at?: number) {
    return this.submit(signed(this.signer, template, at));
  }

  /** Publishes what must be accepted, and resolves with its id. */
  async publish(template: Template, at?: number): Promise<string> {
    const { id, ok, text } = await this.try(template, at);
    if (!ok) throw new Error(text);
    return id;
  }

  /** Resolves at EOSE or CLOSED. `events()` are all that have come by the time of the call. */
  async subscribe(...filters: unknown[]) {
    const id = randomHex(4);
    const from = this.frames.length;
    const is = (wanted: string) => (frame) => frame[0] === wanted && frame[1] === id;
    const end = await this.exchange(['REQ', id, ...filters], (frame) => is('EOSE')(frame) || is('CLOSED')(frame));
    const frames = () => this.frames.slice(from).filter(is('EVENT'));
    return {
      id,
      end,
      frames,
      refusal: end[0] === 'CLOSED' ? end[2] : null,
      events: (): NostrEvent[] => frames().map((frame) => frame[2]),
      next: async (matches: (event: NostrEvent) => unknown): Promise<NostrEvent> =>
        (await this.frame((frame) => is('EVENT')(frame) && matches(frame[2]), from))[2],
      closed: async () => (await this.frame(is('CLOSED'), from))[2],
      close: () => this.socket.send(JSON.stringify(['CLOSE', id])),
    };
  }

  async query(...filters: unknown[]) {
    const subscription = await this.subscribe(...filters);
    if (subscription.refusal) throw new Error(subscription.refusal);
    subscription.close();
    return subscription.events();
  }

  /** Resolves with the count, or with the refusal. */
  async count(...filters: unknown[]) {
    const id = randomHex(4);
    const [, , answer] = await this.exchange(['COUNT', id, ...filters], (frame) => frame[1] === id);
    return answer.count ?? answer;
  }

  /** Frames keep their order, so after this every frame that the relay sent earlier has arrived. */
  async flush() {
    await this.count({ ids: [] });
  }

  async hangUp() {
    this.socket.close();
    await once(this.socket, 'close');
  }

  #record(frame: unknown[]) {
    this.frames.push(frame);
    for (const check of this.#waiting) check();
  }
}

export function nip98({ key }: Signer, url: string, body: string, { at = Date.now(), ...changed } = {}) {
  const tags = Object.entries({ u: url, method: 'POST', payload: digest(body), nonce: randomHex(4), ...changed });
  const proof = key.sign(
    event(
      27235,
      tags.filter(([, value]) => value !== undefined),
    ),
    at,
  );
  return `Nostr ${Buffer.from(JSON.stringify(proof)).toString('base64')}`;
}

/** A signed POST, as Buzz's CLI sends it. */
export async function post(url: string, signer: Signer, value: unknown, headers: Record<string, string> = {}) {
  const body = JSON.stringify(value);
  const attestation = signer.authTag && { 'x-auth-tag': JSON.stringify(signer.authTag) };
  const response = await fetch(url, {
    method: 'POST',
    body,
    headers: { authorization: nip98(signer, url, body), ...attestation, ...headers },
  });
  return { status: response.status, body: await response.json() };
}

/** One relay for all the tests of a `describe` block or file. Its fields are there once the tests run. */
export function sharedRelay(engine: Engine, options: Parameters<typeof relayOn>[1] = {}) {
  const scope = suiteScope();
  const relay = { scope } as TestRelay & { scope: Scope };
  beforeAll(async () => void Object.assign(relay, await relayOn(engine, { ...options, scope })));
  return relay;
}

export const tagOf = ({ tags }: Pick<NostrEvent, 'tags'>, name: string) => tags.find(([key]) => key === name)?.[1];
export const idsOf = (events: Array<{ id: string }>) => events.map(({ id }) => id);
export const say = (channel: string, text: string, ...tags: Tag[]) => event(9, [['h', channel], ...tags], text);
export const replyTag = (parent: string) => ['e', parent, '', 'reply'];

/** Makes a channel by kind 9007, and resolves with its id. */
export async function makeChannel(wire: Wire, ...tags: Tag[]) {
  const id = crypto.randomUUID();
  await wire.publish(event(9007, [['h', id], ...tags, ['name', `room-${id.slice(0, 8)}`]]));
  return id;
}

export async function openDm(wire: Wire, ...others: Array<{ pubkey: string }>): Promise<string> {
  const { text } = await wire.try(
    event(
      41010,
      others.map(({ pubkey }) => ['p', pubkey]),
    ),
  );
  return JSON.parse(text.replace(/^response:/, '')).channel_id;
}

export const PRIVATE = ['visibility', 'private'];
