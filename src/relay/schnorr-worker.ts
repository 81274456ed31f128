// Signatures are the relay's largest cost per event, so they have a thread of their own.
import { parentPort, workerData } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { sign, verify } from '#curve';

const secret = workerData as Uint8Array;
const bytes = (hex: string): Buffer => Buffer.from(hex, 'hex');

export type Signed = [id: string, pubkey: string, sig: string];

const calls = {
  verify: (all: Signed[]): boolean[] => all.map(([id, pubkey, sig]) => verify(bytes(sig), bytes(id), bytes(pubkey))),
  sign: (ids: string[]): string[] => ids.map((id) => Buffer.from(sign(bytes(id), secret)).toString('hex')),
};
export type SchnorrCalls = typeof calls;

createBirpc(calls, {
  post: (data) => parentPort?.postMessage(data),
  on: (receive) => parentPort?.on('message', receive),
});
