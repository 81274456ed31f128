// Two builds of libsecp256k1. The native one is six times as fast as WebAssembly, but optional, because installing it
// needs a compiler.
import { randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import type * as Portable from '../protocol/crypto.ts';

export type Curve = Pick<typeof Portable, 'publicKeyOf' | 'sign' | 'verify'>;

interface Bcrypto {
  publicKeyCreate(secret: Buffer): Buffer;
  sign(digest: Buffer, secret: Buffer): Buffer;
  verify(digest: Buffer, sig: Buffer, pubkey: Buffer): boolean;
}

const load = createRequire(import.meta.url);

/**
 * Returns the error if the library is not installed, not compiled, or compiled for another machine. `schnorr-torsion`
 * is bcrypto's own C code, in place of libsecp256k1.
 */
export function loadNativeCurve(name: 'schnorr' | 'schnorr-torsion' = 'schnorr'): Curve | Error {
  try {
    const library: Bcrypto = load(`bcrypto/lib/native/${name}`);
    return {
      publicKeyOf: (secret) => library.publicKeyCreate(Buffer.from(secret)),
      sign: (digest, secret) => library.sign(Buffer.from(digest), Buffer.from(secret)),
      verify: (sig, digest, pubkey) =>
        digest.length === 32 && library.verify(Buffer.from(digest), Buffer.from(sig), Buffer.from(pubkey)),
    };
  } catch (error) {
    return error as Error;
  }
}

export function loadWasmCurve(): Curve {
  const library: typeof import('tiny-secp256k1') = load('tiny-secp256k1');
  return {
    publicKeyOf: library.xOnlyPointFromScalar,
    sign: (digest, secret) => library.signSchnorr(digest, secret, randomBytes(32)),
    verify(sig, digest, pubkey) {
      try {
        return library.verifySchnorr(digest, pubkey, sig);
      } catch (error) {
        // The library throws a TypeError for a key or a signature that is not on the curve.
        if (error instanceof TypeError) return false;
        throw error;
      }
    },
  };
}
