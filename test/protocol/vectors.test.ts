import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { checkAttestation } from '../../src/protocol/attestation.ts';
import { verifyEvent } from '../../src/protocol/keys.ts';

const read = (name: string) => readFileSync(new URL(`../vectors/${name}`, import.meta.url), 'utf8');

describe('NIP-OA', () => {
  const { keys, vectors } = JSON.parse(read('nip-oa.json'));

  test.each(vectors)('$name', ({ event, valid, admits, fails }) => {
    const attested = checkAttestation(event);
    const problem = verifyEvent(event) ? attested.problem : 'event';
    expect({ valid: problem === undefined, problem }).toEqual({ valid, problem: fails });
    if (valid) expect(attested.owner).toBe(keys.owner.pubkey);
    expect(verifyEvent(event) && checkAttestation({ ...event, kind: undefined }).valid).toBe(admits);
  });
});
