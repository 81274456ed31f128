// Signatures are the relay's largest cost per event, so they have a thread of their own.
import { parentPort, workerData } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { signSchnorr, verifySchnorr } from 'tiny-secp256k1';

const secret = workerData as Uint8Array;
const bytes = (hex: string): Buffer => Buffer.from(hex, 'hex');

export type Signed = [id: string, pubkey: string, sig: string];

function verify([id, pubkey, sig]: Signed): boolean {
  try {
    return verifySchnorr(bytes(id), bytes(pubkey), bytes(sig));
  } catch (error) {
    // This is how the library says that a key or a signature is not on the curve.
    if (error instanceof TypeError) return false;
    throw error;
  }
}

const calls = {
  verify: (all: Signed[]): boolean[] => all.map(verify),
  sign: (ids: string[]): string[] => ids.map((id) => Buffer.from(signSchnorr(bytes(id), secret)).toString('hex')),
};
export type SchnorrCalls = typeof calls;

createBirpc(calls, {
  post: (data) => parentPort?.postMessage(data),
  on: (receive) => parentPort?.on('message', receive),
});
