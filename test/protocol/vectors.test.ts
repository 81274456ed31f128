import { readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { checkAttestation } from '../../src/protocol/attestation.ts';
import { Key, verifyDigest, verifyEvent } from '../../src/protocol/keys.ts';
import { startThread } from '../../src/store/thread.ts';

const read = (name: string) => readFileSync(new URL(`../vectors/${name}`, import.meta.url), 'utf8');

const thread = startThread('#schnorr-worker', Key.generate().exportBytes());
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

  test.each(rows)("row $index in the clients' verifier", ({ secret, pubkey, message, sig, valid }) => {
    expect(verifyDigest(sig, message, pubkey)).toBe(valid);
    if (secret) expect(Key.parse(secret).pubkey).toBe(pubkey);
  });

  // The relay checks event ids alone, and takes nothing of another length for one.
  test.each(rows)("row $index in the relay's verifier", async ({ pubkey, message, sig, valid }) => {
    expect(await thread.calls.verify([[message, pubkey, sig]])).toEqual([valid && message.length === 64]);
  });
});
