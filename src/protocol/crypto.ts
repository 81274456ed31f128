// The `#crypto` import outside Node: SHA-256 and BIP-340 in JavaScript. node/crypto.ts has the same exports.
import { schnorr } from '@noble/curves/secp256k1.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';

export const sha256Hex = (text: string): string => bytesToHex(sha256(utf8ToBytes(text)));

/** Throws if `secret` is not a valid secret key. */
export const publicKeyOf = (secret: Uint8Array): Uint8Array => schnorr.getPublicKey(secret);

export const sign = (digest: Uint8Array, secret: Uint8Array): Uint8Array => schnorr.sign(digest, secret);

export const verify = (sig: Uint8Array, digest: Uint8Array, pubkey: Uint8Array): boolean =>
  schnorr.verify(sig, digest, pubkey);
