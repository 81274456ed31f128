import { HEADER_BYTES, measureLevel, OPUS } from './audio-format.ts';

/** Playback starts this late, to absorb frames that arrive unevenly. */
const JITTER_BUFFER_SECONDS = 0.08;
/** Frames are dropped while playback is further behind than this. */
const MAX_LAG_SECONDS = 0.5;
const MAX_UNDECODED_FRAMES = 25;

/** Plays one peer's audio frames back to back. */
export class PeerPlayer {
  readonly #context: AudioContext;
  readonly #onLevel: (level: number) => void;
  #decoder: AudioDecoder | undefined;
  #endsAt = 0;

  constructor(context: AudioContext, onLevel: (level: number) => void) {
    this.#context = context;
    this.#onLevel = onLevel;
  }

  addFrame(frame: Uint8Array): void {
    // A frame that is not Opus closes the decoder. Create a new one, so that this peer drops out only briefly.
    if (this.#decoder?.state !== 'configured') {
      this.#decoder = new AudioDecoder({ output: (audio) => this.#play(audio), error: console.warn });
      this.#decoder.configure(OPUS);
    }
    if (frame.length <= HEADER_BYTES || this.#decoder.decodeQueueSize > MAX_UNDECODED_FRAMES) return;
    this.#decoder.decode(new EncodedAudioChunk({ type: 'key', timestamp: 0, data: frame.subarray(HEADER_BYTES) }));
  }

  close(): void {
    if (this.#decoder?.state === 'configured') this.#decoder.close();
  }

  #play(audio: AudioData): void {
    const context = this.#context;
    const buffer = new AudioBuffer({ length: audio.numberOfFrames, sampleRate: audio.sampleRate });
    const samples = buffer.getChannelData(0);
    audio.copyTo(samples, { planeIndex: 0, format: 'f32-planar' });
    audio.close();
    if (this.#endsAt > context.currentTime + MAX_LAG_SECONDS) return;
    if (this.#endsAt <= context.currentTime) this.#endsAt = context.currentTime + JITTER_BUFFER_SECONDS;
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.start(this.#endsAt);
    this.#endsAt += buffer.duration;
    this.#onLevel(measureLevel(samples));
  }
}
