import * as portable from '#curve';
import { type Curve, loadNativeCurve } from './native-curve.ts';

export type Signed = [id: string, pubkey: string, sig: string];

export interface Signatures {
  verify(all: Signed[]): boolean[];
  sign(ids: string[]): string[];
}

const bytes = (hex: string): Buffer => Buffer.from(hex, 'hex');

export function quickestCurve(onSlower?: (why: Error) => void): Curve {
  const native = loadNativeCurve();
  if (!(native instanceof Error)) return native;
  onSlower?.(native);
  return portable;
}

export const signaturesBy = (secret: Uint8Array, { sign, verify } = quickestCurve()): Signatures => ({
  verify: (all) => all.map(([id, pubkey, sig]) => verify(bytes(sig), bytes(id), bytes(pubkey))),
  sign: (ids) => ids.map((id) => Buffer.from(sign(bytes(id), Buffer.from(secret))).toString('hex')),
});
