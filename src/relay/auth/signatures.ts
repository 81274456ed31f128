// Schnorr signing and verification in batches, for both the main thread and the worker.
import { sign, verify } from '#crypto';

export type Signed = [id: string, pubkey: string, sig: string];

export interface Signer {
  verify(all: Signed[]): boolean[];
  sign(ids: string[]): string[];
}

const bytes = (hex: string): Buffer => Buffer.from(hex, 'hex');

export const createSigner = (secret: Uint8Array): Signer => ({
  verify: (all) => all.map(([id, pubkey, sig]) => verify(bytes(sig), bytes(id), bytes(pubkey))),
  sign: (ids) => ids.map((id) => Buffer.from(sign(bytes(id), secret)).toString('hex')),
});
