// The worker thread for signatures, which are the relay's largest cost per event.
import { parentPort, workerData } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { createSigner } from './signatures.ts';

createBirpc(createSigner(workerData as Uint8Array), {
  post: (data) => parentPort?.postMessage(data),
  on: (receive) => parentPort?.on('message', receive),
});
