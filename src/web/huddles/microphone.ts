import { messageOf } from '../../protocol/errors.ts';
import { FRAME_SAMPLES, measureLevel, OPUS, packFrame, SAMPLE_RATE } from './audio-format.ts';
import captureUrl from './capture.worklet.ts?worker&url';

const ENCODING = { ...OPUS, bitrate: 32_000 };

const MICROPHONE_ERRORS: Record<string, string> = {
  NotAllowedError: "The microphone is blocked. Allow it in this site's settings, next to the address bar.",
  NotFoundError: 'No microphone was found. Connect one, and try again.',
  NotReadableError: 'The microphone cannot be opened. Close any other program that uses it, and try again.',
};

/** Throws an error that can be shown to the user if this browser cannot join a huddle. */
export async function openMicrophone(): Promise<MediaStreamTrack> {
  if (!isSecureContext)
    throw new Error(
      'Browsers allow the microphone only on HTTPS and localhost. Put the relay behind HTTPS, and run `wilco up --url https://…`.',
    );
  if (!('AudioEncoder' in window) || !(await AudioEncoder.isConfigSupported(ENCODING)).supported)
    throw new Error('This browser cannot encode Opus with WebCodecs. Update it, or use Chrome or Edge.');
  try {
    const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: true, autoGainControl: true };
    return (await navigator.mediaDevices.getUserMedia({ audio })).getAudioTracks()[0] as MediaStreamTrack;
  } catch (cause) {
    throw new Error(MICROPHONE_ERRORS[(cause as Error).name] ?? `The microphone failed: ${messageOf(cause)}`, {
      cause,
    });
  }
}

interface Listener {
  onFrame(frame: Uint8Array<ArrayBuffer>, level: number): void;
  onError(error: Error): void;
}

/** Encodes a track for as long as the context is open. Nothing is encoded while the track is disabled. */
export async function startCapture(context: AudioContext, track: MediaStreamTrack, listener: Listener): Promise<void> {
  await context.audioWorklet.addModule(captureUrl);
  const captureNode = new AudioWorkletNode(context, 'capture', {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: 'explicit',
  });
  let [framesCaptured, framesSent, level] = [0, 0, 0];
  const encoder = new AudioEncoder({
    output: (chunk) => listener.onFrame(packFrame(chunk, framesSent++, level), level),
    error: listener.onError,
  });
  encoder.configure(ENCODING);
  captureNode.port.onmessage = ({ data }: MessageEvent<Float32Array<ArrayBuffer>>) => {
    if (!track.enabled || encoder.state !== 'configured') return;
    level = measureLevel(data);
    const timestamp = (framesCaptured++ * FRAME_SAMPLES * 1e6) / SAMPLE_RATE;
    const audio = new AudioData({ ...OPUS, format: 'f32-planar', numberOfFrames: FRAME_SAMPLES, timestamp, data });
    encoder.encode(audio);
    audio.close();
  };
  context.addEventListener('statechange', () => {
    if (context.state === 'closed' && encoder.state !== 'closed') encoder.close();
  });
  track.onended = () => listener.onError(new Error('The microphone was disconnected, or access to it was revoked.'));
  context.createMediaStreamSource(new MediaStream([track])).connect(captureNode);
}
