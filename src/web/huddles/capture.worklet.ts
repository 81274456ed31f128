// Runs on the audio thread, and passes the microphone's samples to the page one frame at a time.
import { FRAME_SAMPLES } from './audio-format.ts';

declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;

class Capture extends AudioWorkletProcessor {
  readonly #frame = new Float32Array(FRAME_SAMPLES);
  #filled = 0;

  process([input]: Float32Array[][]): boolean {
    for (const sample of input?.[0] ?? []) {
      this.#frame[this.#filled] = sample;
      this.#filled = (this.#filled + 1) % FRAME_SAMPLES;
      if (this.#filled === 0) this.port.postMessage(this.#frame);
    }
    return true;
  }
}

registerProcessor('capture', Capture);
