// A huddle's audio format: mono Opus in 20 ms frames, each preceded by the header of protocol version 2.
export const PROTOCOL_VERSION = 2;
export const SAMPLE_RATE = 48_000;
export const FRAME_SAMPLES = 960;
export const HEADER_BYTES = 8;
export const OPUS = { codec: 'opus', sampleRate: SAMPLE_RATE, numberOfChannels: 1 };

const SILENCE_DBOV = -127;
const SPEECH_THRESHOLD_DBOV = -45;

/** The audio level in dBov, where 0 is the loudest possible. */
export function measureLevel(samples: Float32Array): number {
  const power = samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length;
  return Math.min(0, Math.max(SILENCE_DBOV, Math.round(10 * Math.log10(power))));
}

export const isSpeech = (level: number): boolean => level > SPEECH_THRESHOLD_DBOV;

/** The header has the frame's number, its time in samples, its level, and a byte of flags. */
export function packFrame(chunk: EncodedAudioChunk, number: number, level: number): Uint8Array<ArrayBuffer> {
  const frame = new Uint8Array(HEADER_BYTES + chunk.byteLength);
  const header = new DataView(frame.buffer);
  header.setUint16(0, number);
  header.setUint32(2, number * FRAME_SAMPLES);
  header.setInt8(6, level);
  chunk.copyTo(frame.subarray(HEADER_BYTES));
  return frame;
}
