import { readFileSync } from 'node:fs';
import { bytesToHex, hexToBytes, randomBytes } from '@noble/hashes/utils.js';
import { afterAll, describe, expect, test } from 'vitest';
import { checkAttestation } from '../../src/protocol/attestation.ts';
import * as portable from '../../src/protocol/curve.ts';
import { Key, verifyDigest, verifyEvent } from '../../src/protocol/keys.ts';
import { loadNativeCurve } from '../../src/relay/native-curve.ts';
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

  // Wilco signs digests alone, so Node's takes nothing of another length.
  test.each(rows)("row $index in Node's verifier", ({ secret, pubkey, message, sig, valid }) => {
    expect(verifyDigest(sig, message, pubkey)).toBe(valid && message.length === 64);
    if (secret) expect(Key.parse(secret).pubkey).toBe(pubkey);
  });

  test('Node and a browser each accept what the other signs', () => {
    const [key, digest] = [Key.generate(), randomBytes(32)];
    expect(portable.verify(hexToBytes(key.signDigest(bytesToHex(digest))), digest, hexToBytes(key.pubkey))).toBe(true);
    const sig = portable.sign(digest, key.exportBytes());
    expect(verifyDigest(bytesToHex(sig), bytesToHex(digest), key.pubkey)).toBe(true);
  });

  describeWith(nativeCurve, 'as machine code', () => {
    const bytes = (hex: string) => Buffer.from(hex, 'hex');

    test.each(rows)('row $index', ({ pubkey, message, sig, valid }) => {
      expect(loadNativeCurve().verify(bytes(sig), bytes(message), bytes(pubkey))).toBe(valid && message.length === 64);
    });

    test('a browser accepts what it signs', () => {
      const [key, digest] = [Key.generate(), Buffer.from(randomBytes(32))];
      const sig = loadNativeCurve().sign(digest, Buffer.from(key.exportBytes()));
      expect(portable.verify(sig, digest, hexToBytes(key.pubkey))).toBe(true);
    });
  });

  // The relay checks event ids alone, and takes nothing of another length for one.
  test.each(rows)("row $index in the relay's verifier", async ({ pubkey, message, sig, valid }) => {
    expect(await thread.calls.verify([[message, pubkey, sig]])).toEqual([valid && message.length === 64]);
  });
});
