// Browsers verify BIP-340 signatures in JavaScript, and Node with libsecp256k1. The two must agree.
import { schnorr } from '@noble/curves/secp256k1.js';
import { bytesToNumberBE, numberToBytesBE } from '@noble/curves/utils.js';
import { bytesToHex, concatBytes, randomBytes } from '@noble/hashes/utils.js';
import { afterAll, describe, expect, test } from 'vitest';
import { loadNativeCurve, loadWasmCurve } from '../../src/node/curves.ts';
import * as portable from '../../src/protocol/crypto.ts';
import { digest } from '../../src/protocol/event.ts';
import { Key } from '../../src/protocol/keys.ts';
import { startWorkerThread } from '../../src/store/worker-thread.ts';
import { describeWith, nativeCurve } from '../support/needs.ts';

const { BASE, Fn, Fp } = schnorr.Point;
const bytes = (number) => numberToBytesBE(number, 32);
const flipBit = (original, at) => original.map((byte, index) => (index === at ? byte ^ 1 : byte));
/** No point of the curve has this x. */
const OFF_CURVE = bytes(5n);

/** The same point's x, with the scalar that gives it an even or an odd y. */
function withParity(scalar, isEven) {
  const { x, y } = BASE.multiply(scalar);
  return { x: bytes(x), scalar: (y % 2n === 0n) === isEven ? scalar : Fn.neg(scalar) };
}

/** Signs by the BIP's formula, so that a step of it can be done wrong. */
function signByHand(message, secret, { evenNonce = true, r }: { evenNonce?: boolean; r?: Uint8Array } = {}) {
  const key = withParity(bytesToNumberBE(secret), true);
  // With `r` given the nonce is 0, so the verifier's point R is the one at infinity.
  const nonce = r ? { x: r, scalar: 0n } : withParity(bytesToNumberBE(schnorr.utils.randomSecretKey()), evenNonce);
  const challenge = Fn.create(bytesToNumberBE(schnorr.utils.taggedHash('BIP0340/challenge', nonce.x, key.x, message)));
  return concatBytes(nonce.x, bytes(Fn.add(nonce.scalar, Fn.mul(challenge, key.scalar))));
}

function makeCases() {
  const [secret, message] = [schnorr.utils.randomSecretKey(), randomBytes(32)];
  const signed = (text) => ({ pubkey: portable.publicKeyOf(secret), message: text, sig: portable.sign(text, secret) });
  const good = signed(message);
  const [r, s] = [good.sig.slice(0, 32), good.sig.slice(32)];
  const valid = {
    'a signature': good,
    'one made by the formula': { ...good, sig: signByHand(message, secret) },
    'a message of zeros': signed(new Uint8Array(32)),
    'a message above the order of the curve': signed(new Uint8Array(32).fill(255)),
  };
  const invalid = {
    'another message': { ...good, message: flipBit(message, 0) },
    'another key': { ...good, pubkey: portable.publicKeyOf(schnorr.utils.randomSecretKey()) },
    'a changed r': { ...good, sig: flipBit(good.sig, 31) },
    'a changed s': { ...good, sig: flipBit(good.sig, 63) },
    'a negated s': { ...good, sig: concatBytes(r, bytes(Fn.neg(bytesToNumberBE(s)))) },
    'a nonce whose y is odd': { ...good, sig: signByHand(message, secret, { evenNonce: false }) },
    'a nonce at infinity, given as 0': { ...good, sig: signByHand(message, secret, { r: bytes(0n) }) },
    'a nonce at infinity, given as 1': { ...good, sig: signByHand(message, secret, { r: bytes(1n) }) },
    'an r that is off the curve': { ...good, sig: concatBytes(OFF_CURVE, s) },
    'an r as large as the field': { ...good, sig: concatBytes(bytes(Fp.ORDER), s) },
    'an s as large as the order': { ...good, sig: concatBytes(r, bytes(Fn.ORDER)) },
    'a key that is off the curve': { ...good, pubkey: OFF_CURVE },
    'a key beyond the field': { ...good, pubkey: bytes(Fp.ORDER + 1n) },
  };
  const rows = (cases, isValid) => Object.entries(cases).map(([name, it]) => ({ name, ...it, isValid }));
  const otherLengths = Object.fromEntries(
    [0, 1, 17, 100].map((n) => [`a message of ${n} bytes`, signed(randomBytes(n))]),
  );
  return [...rows(valid, true), ...rows(invalid, false), ...rows(otherLengths, true)];
}

const cases = makeCases();
/** Wilco signs only digests, so Node accepts no message of another length. */
const isValidInNode = ({ isValid, message }) => isValid && message.length === 32;

test('the x that stands for "off the curve" is off it', () => {
  expect(() => schnorr.utils.lift_x(bytesToNumberBE(OFF_CURVE))).toThrow();
});

test.each(cases)("a browser's verifier: $name", ({ sig, message, pubkey, isValid }) => {
  expect(portable.verify(sig, message, pubkey)).toBe(isValid);
});

const inNode = (load) => () => {
  test.each(cases)('$name', (it) => {
    expect(load().verify(it.sig, it.message, it.pubkey)).toBe(isValidInNode(it));
  });

  test('it and a browser derive the same keys, accept what the other signs, and refuse truncated input', () => {
    const curve = load();
    for (const secret of [bytes(1n), bytes(Fn.ORDER - 1n), ...Array.from({ length: 8 }, () => randomBytes(32))]) {
      const message = randomBytes(32);
      const [pubkey, sig] = [curve.publicKeyOf(secret), portable.sign(message, secret)];
      expect(bytesToHex(pubkey)).toBe(bytesToHex(portable.publicKeyOf(secret)));
      expect(portable.verify(curve.sign(message, secret), message, pubkey)).toBe(true);
      expect(curve.verify(sig, message, pubkey)).toBe(true);
      expect(curve.verify(sig.slice(1), message, pubkey)).toBe(false);
      expect(curve.verify(sig, message, pubkey.slice(1))).toBe(false);
    }
  });

  test.each(['00'.repeat(32), 'ff'.repeat(32), '01'.repeat(31), '01'.repeat(33)])(
    '%s is not a valid secret key',
    (hex) => {
      expect(() => load().publicKeyOf(Buffer.from(hex, 'hex'))).toThrow();
    },
  );
};
describe('as WebAssembly', inNode(loadWasmCurve));
describeWith(nativeCurve, 'as machine code', inNode(loadNativeCurve));
describeWith(
  nativeCurve,
  "with bcrypto's own code, which makes the first signatures",
  inNode(() => loadNativeCurve('schnorr-torsion')),
);

describe("the relay's thread", () => {
  const thread = startWorkerThread('#schnorr-worker', Key.generate().exportBytes());
  afterAll(() => thread.end());

  test.each(cases)('$name', async (it) => {
    const signed = [it.message, it.pubkey, it.sig].map(bytesToHex);
    expect(await thread.calls.verify([signed])).toEqual([isValidInNode(it)]);
  });
});

test.each(['', 'plain', 'ünï 🛰️', 'half a pair: \ud83d'])('Node and a browser digest %j alike', (text) => {
  expect(digest(text)).toBe(portable.sha256Hex(text));
});
