// Replaces Node's platform with the simulated one. Import this before any product code.
import { vi } from 'vitest';
import type { Disk } from './disk.ts';
import { createServer, getRequestListener, post, Reply } from './http.ts';
import type { Network } from './network.ts';
import { signerFor } from './signatures.ts';
import { connect, WebSocketServer } from './sockets.ts';

export interface Platform {
  network: Network;
  disk: Disk;
}

/** The relay generates one UUID, for #general. */
export const FIRST_UUID = '00000000-0000-4000-8000-000000000001';

const TIMED_OUT = new Error('timed out');

let platform: Platform;
const running = () => platform.network.timeline.running;

vi.mock('#crypto', async (original) => ({ ...(await original()), ...(await import('./signatures.ts')) }));
vi.mock('node:timers/promises', () => ({ setTimeout: (ms: number) => running().sleep(ms) }));
vi.mock('node:http', () => ({ createServer: () => createServer(platform.network) }));
vi.mock('@hono/node-server', () => ({ getRequestListener }));
vi.mock('ws', () => ({ WebSocketServer }));
vi.mock('#network', () => ({
  post: (url: string, request) => post(platform.network, url, request),
  openSocket: (url: string) => connect(platform.network, url),
}));
vi.mock('../../../src/store/worker-thread.ts', () => ({
  startWorkerThread: (name: string, data: Uint8Array) => ({
    calls: name === '#sqlite-worker' ? platform.disk.connect() : signerFor(data),
  }),
}));

class Timer {
  cancel: () => void;

  constructor(act: () => void, ms: number, repeats: boolean) {
    const process = running();
    const fire = () => {
      if (repeats) this.cancel = process.after(ms, fire);
      act();
    };
    this.cancel = process.after(ms, fire);
  }

  unref() {
    return this;
  }
}

function timeout(ms: number) {
  const controller = new AbortController();
  running().after(ms, () => controller.abort(TIMED_OUT));
  return controller.signal;
}

/** Replaces the globals that give the real time or real randomness. */
export async function onPlatform<Result>(given: Platform, run: () => Promise<Result>) {
  platform = given;
  const { timeline, random } = given.network;
  const clear = (timer?: Timer) => timer?.cancel?.();
  const getRandomValues = (bytes: Uint8Array) => {
    bytes.set(bytes.map(() => random.between(0, 255)));
    return bytes;
  };
  const replacements: Array<[object, Record<string, unknown>]> = [
    [Date, { now: () => timeline.now + running().skew }],
    [performance, { now: () => timeline.elapsed }],
    [Math, { random: () => random.next() }],
    [crypto, { getRandomValues, randomUUID: () => FIRST_UUID }],
    [AbortSignal, { timeout }],
    [
      globalThis,
      {
        setTimeout: (act: () => void, ms = 0) => new Timer(act, ms, false),
        setInterval: (act: () => void, ms: number) => new Timer(act, ms, true),
        clearTimeout: clear,
        clearInterval: clear,
        Response: Reply,
      },
    ],
  ];
  const originals = replacements.map(([on, values]) => Object.keys(values).map((name) => [name, on[name]]));
  for (const [on, values] of replacements) Object.assign(on, values);
  try {
    return await run();
  } finally {
    for (const [at, [on]] of replacements.entries()) Object.assign(on, Object.fromEntries(originals[at]));
  }
}
