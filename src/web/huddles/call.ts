import type { Wilco } from '../../client/wilco.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { audioPath, type ClientFrame, huddleEvent, type PeerView, type RelayFrame } from '../../protocol/huddles.ts';
import { randomUuid } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import { socketUrl } from '../../protocol/links.ts';
import { Store } from '../ui/store.ts';
import type { Session } from '../workspace/session.ts';
import { capture, openMicrophone } from './microphone.ts';
import { isSpeech, PROTOCOL_VERSION, SAMPLE_RATE } from './sound.ts';
import { Voice } from './voice.ts';

/** The pause between two words does not count as silence. */
const SPEAKING_MS = 500;
/** About a second of audio. Beyond it, the link is too slow for what is said now to be worth sending. */
const MOST_UNSENT = 5000;

/** The id of a channel's huddle, which is started if need be. Of two who start one at once, one joins the other's. */
async function findOrStart(wilco: Wilco, channel: string): Promise<string> {
  const [going] = await wilco.call('huddles.list', { channel });
  if (going) return going.id;
  const id = randomUuid();
  try {
    await wilco.publish(huddleEvent(Kind.huddleStarted, channel, id));
    return id;
  } catch (error) {
    if (error instanceof WilcoError && error.code === 'conflict') return findOrStart(wilco, channel);
    throw error;
  }
}

/** A person's part in one huddle, from asking for the microphone to giving it back. */
export class Call {
  /** Empty until the relay has let them in. */
  readonly peers = new Store<PeerView[]>([]);
  readonly speaking = new Store<string[]>([]);
  readonly isMuted = new Store(false);
  readonly #session: Session;
  readonly #channel: string;
  readonly #onTrouble: (trouble: string) => void;
  readonly #voices = new Map<number, Voice>();
  readonly #fallsSilent = new Map<string, ReturnType<typeof setTimeout>>();
  #track: MediaStreamTrack | undefined;
  #context: AudioContext | undefined;
  #socket: WebSocket | undefined;
  #isOver = false;

  constructor(session: Session, channel: string, onTrouble: (trouble: string) => void) {
    this.#session = session;
    this.#channel = channel;
    this.#onTrouble = onTrouble;
    // The person may leave while the browser still asks, and then what was opened meanwhile is closed too.
    this.#join()
      .catch((error) => this.#fail(messageOf(error)))
      .finally(() => this.#isOver && this.leave());
  }

  mute(muted: boolean): void {
    if (this.#track) this.#track.enabled = !muted;
    this.isMuted.set(muted);
    this.#send({ type: 'mute', muted });
  }

  leave(): void {
    this.#isOver = true;
    this.#socket?.close();
    this.#track?.stop();
    void this.#context?.close();
    this.#context = undefined;
    for (const voice of this.#voices.values()) voice.close();
  }

  /** The microphone comes first, so that one who has none starts no huddle. */
  async #join(): Promise<void> {
    const { wilco } = this.#session;
    this.#track = await openMicrophone();
    if (this.#isOver) return;
    const context = new AudioContext({ sampleRate: SAMPLE_RATE });
    this.#context = context;
    await capture(context, this.#track, {
      onFrame: (frame, level) => this.#say(frame, level),
      onError: (error) => this.#fail(error.message),
    });
    if (this.#isOver) return;
    const socket = new WebSocket(socketUrl(location.origin) + audioPath(await findOrStart(wilco, this.#channel)));
    this.#socket = socket;
    socket.binaryType = 'arraybuffer';
    socket.onclose = () => this.#fail('The connection to the huddle was lost.');
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data === 'string') this.#receive(JSON.parse(data) as RelayFrame, context);
      else this.#voices.get(new Uint8Array(data)[0] as number)?.take(new Uint8Array(data, 1));
    };
  }

  #receive(frame: RelayFrame, context: AudioContext): void {
    if (frame.type === 'challenge') this.#authenticate(frame.challenge);
    else if (frame.type === 'error') {
      const lead = this.peers.get().length > 0 ? 'You are out of the huddle' : 'You cannot join';
      this.#fail(`${lead}: ${frame.message.replace(/\.?$/, '.')}`);
    } else {
      if (frame.type === 'left') {
        this.#voices.get(frame.peer_index)?.close();
        this.#voices.delete(frame.peer_index);
      }
      for (const { peer_index, pubkey } of frame.peers.filter((peer) => !this.#voices.has(peer.peer_index)))
        this.#voices.set(peer_index, new Voice(context, (level) => this.#heard(pubkey, level)));
      this.peers.set(frame.peers);
    }
  }

  #authenticate(challenge: string): void {
    const { key, wilco } = this.#session;
    const tags = Object.entries({ relay: socketUrl(location.origin), challenge });
    const event = key.sign({ kind: Kind.socketAuth, tags, content: '' }, wilco.now());
    this.#send({ type: 'auth', event, parent_channel_id: this.#channel, protocol_version: PROTOCOL_VERSION });
  }

  #say(frame: Uint8Array<ArrayBuffer>, level: number): void {
    const socket = this.#socket;
    if (!socket || this.#isOver || this.peers.get().length === 0 || socket.bufferedAmount > MOST_UNSENT) return;
    socket.send(frame);
    this.#heard(this.#session.key.pubkey, level);
  }

  #heard(pubkey: string, level: number): void {
    if (!isSpeech(level)) return;
    const { speaking } = this;
    if (!speaking.get().includes(pubkey)) speaking.set([...speaking.get(), pubkey]);
    const fallSilent = (): void => speaking.set(speaking.get().filter((it) => it !== pubkey));
    clearTimeout(this.#fallsSilent.get(pubkey));
    this.#fallsSilent.set(pubkey, setTimeout(fallSilent, SPEAKING_MS));
  }

  #send(frame: ClientFrame): void {
    this.#socket?.send(JSON.stringify(frame));
  }

  #fail(trouble: string): void {
    if (this.#isOver) return;
    this.leave();
    this.#onTrouble(trouble);
  }
}
