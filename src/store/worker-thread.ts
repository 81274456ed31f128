import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';

/** A worker holds no object for long, and by default would reserve 48 MB for short-lived objects. */
const resourceLimits = { maxYoungGenerationSizeMb: 6 };

export interface WorkerThread<Calls> {
  calls: BirpcReturn<Calls, object>;
  end(): Promise<void>;
}

/**
 * Starts a worker file that package.json names under `imports`. If the worker dies, every call fails with its error.
 */
export function startWorkerThread<Calls>(name: `#${string}`, workerData: unknown): WorkerThread<Calls> {
  const worker = new Worker(createRequire(import.meta.url).resolve(name), { workerData, resourceLimits });
  const calls = createBirpc<Calls, object>(
    {},
    { post: (data) => worker.postMessage(data), on: (receive) => worker.on('message', receive), timeout: -1 },
  );
  worker.on('error', (error) => calls.$close(error));
  return {
    calls,
    async end(): Promise<void> {
      await worker.terminate();
      calls.$close();
    },
  };
}
