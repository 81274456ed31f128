import { readFileSync } from 'node:fs';
import { bytesToHex, hexToBytes, randomBytes } from '@noble/hashes/utils.js';
import { afterAll, describe, expect, test } from 'vitest';
import { loadNativeCurve, loadWasmCurve } from '../../src/node/curves.ts';
import { checkAttestation } from '../../src/protocol/attestation.ts';
import * as portable from '../../src/protocol/crypto.ts';
import { digest } from '../../src/protocol/event.ts';
import { Key, verifyEvent } from '../../src/protocol/keys.ts';
import { startWorkerThread } from '../../src/store/worker-thread.ts';
import { describeWith, nativeCurve } from '../support/needs.ts';

const read = (name: string) => readFileSync(new URL(`../vectors/${name}`, import.meta.url), 'utf8');

const thread = startWorkerThread('#schnorr-worker', Key.generate().exportBytes());
afterAll(() => thread.end());

describe('NIP-OA', () => {
  const { keys, vectors } = JSON.parse(read('nip-oa.json'));

  test.each(vectors)('$name', ({ event, valid, admits, fails }) => {
    const attested = checkAttestation(event);
    const fault = verifyEvent(event) ? attested.fault : 'event';
    expect({ valid: fault === undefined, fault }).toEqual({ valid, fault: fails });
    if (valid) expect(attested.owner).toBe(keys.owner.pubkey);
    expect(verifyEvent(event) && checkAttestation({ ...event, kind: undefined }).valid).toBe(admits);
  });
});

describe('BIP-340', () => {
  const rows = read('bip340.csv')
    .toLowerCase()
    .trim()
    .split(/\r?\n/)
    .slice(1)
    .map((line) => line.split(','))
    .map(([index, secret, pubkey, , message, sig, result]) => ({
      index,
      secret,
      pubkey,
      message,
      sig,
      valid: result === 'true',
    }));

  test.each(rows)("row $index in a browser's verifier", ({ secret, pubkey, message, sig, valid }) => {
    expect(portable.verify(hexToBytes(sig), hexToBytes(message), hexToBytes(pubkey))).toBe(valid);
    if (secret) expect(bytesToHex(portable.publicKeyOf(hexToBytes(secret)))).toBe(pubkey);
  });

  const inNode = (load) => () => {
    // Wilco signs digests alone, so Node takes nothing of another length.
    test.each(rows)('row $index', ({ secret, pubkey, message, sig, valid }) => {
      const verdict = load().verify(hexToBytes(sig), hexToBytes(message), hexToBytes(pubkey));
      expect(verdict).toBe(valid && message.length === 64);
      if (secret) expect(bytesToHex(load().publicKeyOf(hexToBytes(secret)))).toBe(pubkey);
    });

    test('it and a browser each accept what the other signs, and nothing cut short', () => {
      const [curve, secret, digest] = [load(), randomBytes(32), randomBytes(32)];
      const [pubkey, sig] = [curve.publicKeyOf(secret), portable.sign(digest, secret)];
      expect(portable.verify(curve.sign(digest, secret), digest, pubkey)).toBe(true);
      expect(curve.verify(sig, digest, pubkey)).toBe(true);
      expect(curve.verify(sig.slice(1), digest, pubkey)).toBe(false);
      expect(curve.verify(sig, digest, pubkey.slice(1))).toBe(false);
    });

    test.each(['00'.repeat(32), 'ff'.repeat(32), '01'.repeat(31), '01'.repeat(33)])('%s is no secret key', (hex) => {
      expect(() => load().publicKeyOf(hexToBytes(hex))).toThrow();
    });
  };
  describe('as WebAssembly', inNode(loadWasmCurve));
  describeWith(nativeCurve, 'as machine code', inNode(loadNativeCurve));

  // The relay checks event ids alone, and takes nothing of another length for one.
  test.each(rows)("row $index in the relay's verifier", async ({ pubkey, message, sig, valid }) => {
    expect(await thread.calls.verify([[message, pubkey, sig]])).toEqual([valid && message.length === 64]);
  });
});

test.each(['', 'plain', 'ünï 🛰️', 'half a pair: \ud83d'])('Node and a browser digest %j alike', (text) => {
  expect(digest(text)).toBe(portable.sha256Hex(text));
});
