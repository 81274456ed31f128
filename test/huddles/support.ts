// A client of the audio socket that records everything it receives.
import WebSocket from 'ws';
import type { Actor } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { event, makeChannel, PRIVATE, type Signer, type Wire } from '../support/wire.ts';

export const huddleEvent = (kind: number, channel: string, id: string = crypto.randomUUID()) =>
  event(kind, [['h', channel]], JSON.stringify({ ephemeral_channel_id: id }));

/** As Buzz's clients do before they start a huddle. */
export const makeStream = (wire: Wire) => makeChannel(wire, PRIVATE, ['ttl', '3600']);

export async function startHuddle({ wilco }: Pick<Actor, 'wilco'>, channel: string, id: string = crypto.randomUUID()) {
  await wilco.publish(huddleEvent(48100, channel, id));
  return id;
}

export class AudioWire {
  readonly socket: WebSocket;
  readonly frames = [];
  readonly audio: Buffer[] = [];
  readonly #relay: string;

  constructor(url: string, huddle: string, options?: WebSocket.ClientOptions) {
    this.#relay = url.replace(/^http/, 'ws');
    this.socket = new WebSocket(`${this.#relay}/huddle/${huddle}/audio`, options);
    this.socket.on('error', ({ message }) => this.frames.push({ type: 'error', message }));
    this.socket.on('message', (data: Buffer, isBinary) =>
      isBinary ? this.audio.push(data) : this.frames.push(JSON.parse(String(data))),
    );
    testScope.atEnd(() => this.socket.terminate());
  }

  next(...types: string[]) {
    return until(`the relay says ${types}`, () => this.frames.find(({ type }) => types.includes(type)));
  }

  send(frame: unknown) {
    this.socket.send(JSON.stringify(frame));
  }

  /** Resolves with `joined` or `error`. */
  async signIn({ key, authTag }: Signer, { challenge = undefined, ...fields } = {}) {
    const tags = [
      ['relay', this.#relay],
      ['challenge', challenge ?? (await this.next('challenge')).challenge],
      ...(authTag ? [authTag] : []),
    ];
    this.send({ type: 'auth', event: key.sign(event(22242, tags), Date.now()), ...fields });
    return this.next('joined', 'error');
  }

  /** Resolves with the first frame that ends in this text. */
  hears(text: string) {
    return until(`"${text}" is heard`, () => this.audio.find((frame) => String(frame).endsWith(text)));
  }

  /** Resolves with the relay's reason for closing the socket. */
  async hungUp() {
    await until('the socket is closed', () => this.socket.readyState === WebSocket.CLOSED);
    return this.frames.find(({ type }) => type === 'error')?.message;
  }
}

export async function joinHuddle(url: string, huddle: string, signer: Signer, fields = {}) {
  const wire = new AudioWire(url, huddle);
  const { type, message } = await wire.signIn(signer, fields);
  if (type === 'error') throw new Error(message);
  return wire;
}

export const untilNoHuddle = ({ wilco }: Pick<Actor, 'wilco'>, channel?: string) =>
  until('no huddle is active', async () => (await wilco.call('huddles.list', { channel })).length === 0);
