import { HEADER_BYTES, levelOf, OPUS } from './sound.ts';

/** In seconds. Playing begins this late, so that frames may come unevenly, and never falls further behind than that. */
const CUSHION = 0.08;
const MOST_LAG = 0.5;
const MOST_UNDECODED = 25;

/** Plays one peer's frames, each where the last one ends. */
export class Voice {
  readonly #context: AudioContext;
  readonly #onLevel: (level: number) => void;
  #decoder: AudioDecoder | undefined;
  #endsAt = 0;

  constructor(context: AudioContext, onLevel: (level: number) => void) {
    this.#context = context;
    this.#onLevel = onLevel;
  }

  take(frame: Uint8Array): void {
    // A frame that is not Opus closes the decoder. That costs a moment of one voice, and not the call.
    if (this.#decoder?.state !== 'configured') {
      this.#decoder = new AudioDecoder({ output: (audio) => this.#play(audio), error: console.warn });
      this.#decoder.configure(OPUS);
    }
    if (frame.length <= HEADER_BYTES || this.#decoder.decodeQueueSize > MOST_UNDECODED) return;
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
    if (this.#endsAt > context.currentTime + MOST_LAG) return;
    if (this.#endsAt <= context.currentTime) this.#endsAt = context.currentTime + CUSHION;
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.start(this.#endsAt);
    this.#endsAt += buffer.duration;
    this.#onLevel(levelOf(samples));
  }
}
