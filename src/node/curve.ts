// `#curve` in Node: libsecp256k1 as WebAssembly, which has signed long before JavaScript would have built its tables.
import { createRequire } from 'node:module';
import type * as Portable from '../protocol/curve.ts';

const load = createRequire(import.meta.url);
/** Loaded at its first use, since a command in an agent's shell signs nothing. */
const library = (): typeof import('tiny-secp256k1') => load('tiny-secp256k1');

export const publicKeyOf: typeof Portable.publicKeyOf = (secret) => library().xOnlyPointFromScalar(secret);

export const sign: typeof Portable.sign = (digest, secret) =>
  library().signSchnorr(digest, secret, crypto.getRandomValues(new Uint8Array(32)));

export const verify: typeof Portable.verify = (sig, digest, pubkey) => {
  try {
    return library().verifySchnorr(digest, pubkey, sig);
  } catch (error) {
    // This is how the library says that a key or a signature is not on the curve.
    if (error instanceof TypeError) return false;
    throw error;
  }
};
