// `#crypto` in Node, where libsecp256k1 has signed long before JavaScript would have built its tables.
import { hash } from 'node:crypto';
import type * as Portable from '../protocol/crypto.ts';
import { type Curve, loadNativeCurve, loadWasmCurve } from './curves.ts';

let loaded: Curve | undefined;

/** Loaded at its first use, since a command in an agent's shell signs nothing. */
function curve(): Curve {
  if (loaded) return loaded;
  const native = loadNativeCurve();
  loaded = native instanceof Error ? loadWasmCurve() : native;
  return loaded;
}

export const sha256Hex: typeof Portable.sha256Hex = (text) => hash('sha256', text);

export const publicKeyOf: Curve['publicKeyOf'] = (secret) => curve().publicKeyOf(secret);

export const sign: Curve['sign'] = (digest, secret) => curve().sign(digest, secret);

export const verify: Curve['verify'] = (sig, digest, pubkey) => curve().verify(sig, digest, pubkey);
