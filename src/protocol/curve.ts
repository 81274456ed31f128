// `#curve` wherever Node is not: BIP-340 in JavaScript. node/curve.ts has the same exports.
import { schnorr } from '@noble/curves/secp256k1.js';

/** Throws if `secret` is no secret key. */
export const publicKeyOf = (secret: Uint8Array): Uint8Array => schnorr.getPublicKey(secret);

export const sign = (digest: Uint8Array, secret: Uint8Array): Uint8Array => schnorr.sign(digest, secret);

export const verify = (sig: Uint8Array, digest: Uint8Array, pubkey: Uint8Array): boolean =>
  schnorr.verify(sig, digest, pubkey);
