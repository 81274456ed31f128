// A hash in place of BIP-340, which would take most of a run's time. Every signature is still made and checked, and
// one for another key or text fails. But anyone could make it, so this shows nothing about forgery.
import { createHash } from 'node:crypto';

const signature = (digest: Uint8Array, pubkey: Uint8Array) =>
  createHash('sha512').update(pubkey).update(digest).digest();

export const publicKeyOf = (secret: Uint8Array) => createHash('sha256').update(secret).digest();

export const sign = (digest: Uint8Array, secret: Uint8Array) => signature(digest, publicKeyOf(secret));

export const verify = (sig: Uint8Array, digest: Uint8Array, pubkey: Uint8Array) =>
  signature(digest, pubkey).equals(sig);

const bytes = (hex: string) => Buffer.from(hex, 'hex');

/** The calls that the relay makes to its signing worker thread. */
export const signerFor = (secret: Uint8Array) => ({
  sign: async (ids: string[]) => ids.map((id) => sign(bytes(id), secret).toString('hex')),
  verify: async (all: string[][]) => all.map(([id, pubkey, sig]) => verify(bytes(sig), bytes(id), bytes(pubkey))),
});
