// `#crypto` in Node. libsecp256k1 finishes signing long before the JavaScript library would have built its tables.
import { hash } from 'node:crypto';
import type * as Portable from '../protocol/crypto.ts';
import { type Curve, loadNativeCurve, loadWasmCurve } from './curves.ts';

let loaded: Curve | undefined;

/** Loads the library on first use, because a command in an agent's shell never signs anything. */
function getCurve(): Curve {
  if (loaded) return loaded;
  const native = loadNativeCurve();
  loaded = native instanceof Error ? loadWasmCurve() : native;
  return loaded;
}

/**
 * libsecp256k1 takes 9 ms to build its tables, and torsion 3 ms, though it then signs half as fast. So a process that has
 * verified nothing, such as most commands, signs with torsion.
 */
function getSigner(): Curve {
  if (loaded) return loaded;
  const torsion = loadNativeCurve('schnorr-torsion');
  return torsion instanceof Error ? getCurve() : torsion;
}

export const sha256Hex: typeof Portable.sha256Hex = (text) => hash('sha256', text);

export const publicKeyOf: Curve['publicKeyOf'] = (secret) => getSigner().publicKeyOf(secret);

export const sign: Curve['sign'] = (digest, secret) => getSigner().sign(digest, secret);

export const verify: Curve['verify'] = (sig, digest, pubkey) => getCurve().verify(sig, digest, pubkey);
