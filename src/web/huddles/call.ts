import type { Wilco } from '../../client/wilco.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { audioPath, type ClientFrame, huddleEvent, type PeerView, type RelayFrame } from '../../protocol/huddles.ts';
import { randomUuid } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import { socketUrl } from '../../protocol/links.ts';
import { Store } from '../ui/store.ts';
import type { Session } from '../workspace/session.ts';
import { isSpeech, PROTOCOL_VERSION, SAMPLE_RATE } from './audio-format.ts';
import { openMicrophone, startCapture } from './microphone.ts';
import { PeerPlayer } from './peer-player.ts';

/** How long a peer still counts as speaking, so that a pause between words is not shown as silence. */
const SPEAKING_MS = 500;
/** About a second of audio. With more than this unsent, the connection is too slow, and new frames are dropped. */
const MAX_BUFFERED_BYTES = 5000;

/**
 * Returns the id of the channel's huddle, starting one if needed. If two people start one at once, one joins the
 * other's.
 */
async function findOrStart(wilco: Wilco, channel: string): Promise<string> {
  const [existing] = await wilco.call('huddles.list', { channel });
  if (existing) return existing.id;
  const id = randomUuid();
  try {
    await wilco.publish(huddleEvent(Kind.huddleStarted, channel, id));
    return id;
  } catch (error) {
    if (error instanceof WilcoError && error.code === 'conflict') return findOrStart(wilco, channel);
    throw error;
  }
}

/** The user's connection to one huddle, from opening the microphone to releasing it. */
export class Call {
  /** Empty until the relay has let the user join. */
  readonly peers = new Store<PeerView[]>([]);
  readonly speaking = new Store<string[]>([]);
  readonly isMuted = new Store(false);
  readonly #session: Session;
  readonly #channel: string;
  readonly #onError: (message: string) => void;
  readonly #players = new Map<number, PeerPlayer>();
  readonly #silenceTimers = new Map<string, ReturnType<typeof setTimeout>>();
  #track: MediaStreamTrack | undefined;
  #context: AudioContext | undefined;
  #socket: WebSocket | undefined;
  #hasLeft = false;

  constructor(session: Session, channel: string, onError: (message: string) => void) {
    this.#session = session;
    this.#channel = channel;
    this.#onError = onError;
    // The user may leave while the permission prompt is open. Then close whatever was opened in the meantime.
    this.#join()
      .catch((error) => this.#fail(messageOf(error)))
      .finally(() => this.#hasLeft && this.leave());
  }

  mute(muted: boolean): void {
    if (this.#track) this.#track.enabled = !muted;
    this.isMuted.set(muted);
    this.#send({ type: 'mute', muted });
  }

  leave(): void {
    this.#hasLeft = true;
    this.#socket?.close();
    this.#track?.stop();
    void this.#context?.close();
    this.#context = undefined;
    for (const player of this.#players.values()) player.close();
  }

  /** Opens the microphone first, so that a user who has none does not start a huddle. */
  async #join(): Promise<void> {
    const { wilco } = this.#session;
    this.#track = await openMicrophone();
    if (this.#hasLeft) return;
    const context = new AudioContext({ sampleRate: SAMPLE_RATE });
    this.#context = context;
    await startCapture(context, this.#track, {
      onFrame: (frame, level) => this.#sendAudio(frame, level),
      onError: (error) => this.#fail(error.message),
    });
    if (this.#hasLeft) return;
    const socket = new WebSocket(socketUrl(location.origin) + audioPath(await findOrStart(wilco, this.#channel)));
    this.#socket = socket;
    socket.binaryType = 'arraybuffer';
    socket.onclose = () => this.#fail('The connection to the huddle was lost.');
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data === 'string') this.#receive(JSON.parse(data) as RelayFrame, context);
      else this.#players.get(new Uint8Array(data)[0] as number)?.addFrame(new Uint8Array(data, 1));
    };
  }

  #receive(frame: RelayFrame, context: AudioContext): void {
    if (frame.type === 'challenge') this.#authenticate(frame.challenge);
    else if (frame.type === 'error') {
      const prefix = this.peers.get().length > 0 ? 'You were disconnected from the huddle' : 'You cannot join';
      this.#fail(`${prefix}: ${frame.message.replace(/\.?$/, '.')}`);
    } else {
      if (frame.type === 'left') {
        this.#players.get(frame.peer_index)?.close();
        this.#players.delete(frame.peer_index);
      }
      for (const { peer_index, pubkey } of frame.peers.filter((peer) => !this.#players.has(peer.peer_index)))
        this.#players.set(peer_index, new PeerPlayer(context, (level) => this.#recordLevel(pubkey, level)));
      this.peers.set(frame.peers);
    }
  }

  #authenticate(challenge: string): void {
    const { key, wilco } = this.#session;
    const tags = Object.entries({ relay: socketUrl(location.origin), challenge });
    const event = key.sign({ kind: Kind.socketAuth, tags, content: '' }, wilco.now());
    this.#send({ type: 'auth', event, parent_channel_id: this.#channel, protocol_version: PROTOCOL_VERSION });
  }

  #sendAudio(frame: Uint8Array<ArrayBuffer>, level: number): void {
    const socket = this.#socket;
    if (!socket || this.#hasLeft || this.peers.get().length === 0 || socket.bufferedAmount > MAX_BUFFERED_BYTES) return;
    socket.send(frame);
    this.#recordLevel(this.#session.key.pubkey, level);
  }

  #recordLevel(pubkey: string, level: number): void {
    if (!isSpeech(level)) return;
    const { speaking } = this;
    if (!speaking.get().includes(pubkey)) speaking.set([...speaking.get(), pubkey]);
    const markSilent = (): void => speaking.set(speaking.get().filter((it) => it !== pubkey));
    clearTimeout(this.#silenceTimers.get(pubkey));
    this.#silenceTimers.set(pubkey, setTimeout(markSilent, SPEAKING_MS));
  }

  #send(frame: ClientFrame): void {
    this.#socket?.send(JSON.stringify(frame));
  }

  #fail(message: string): void {
    if (this.#hasLeft) return;
    this.leave();
    this.#onError(message);
  }
}
