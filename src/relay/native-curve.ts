// libsecp256k1 as machine code, which is six times as quick as `#curve`. It is optional: installing it takes a compiler.
import { createRequire } from 'node:module';
import type * as Portable from '../protocol/curve.ts';

export type Curve = Pick<typeof Portable, 'sign' | 'verify'>;

interface Library {
  sign(digest: Uint8Array, secret: Uint8Array): Uint8Array;
  verify(digest: Uint8Array, sig: Uint8Array, pubkey: Uint8Array): boolean;
}

/** Gives why not, if it is not installed, not compiled, or compiled for another machine. It takes Buffers alone. */
export function loadNativeCurve(): Curve | Error {
  try {
    const library: Library = createRequire(import.meta.url)('bcrypto/lib/native/schnorr');
    return {
      sign: (digest, secret) => library.sign(digest, secret),
      verify: (sig, digest, pubkey) => digest.length === 32 && library.verify(digest, sig, pubkey),
    };
  } catch (error) {
    return error as Error;
  }
}
