// Signed turns, as a relay would hand them out.

import { agentSpecSchema } from '../../src/home/agents.ts';
import { ownerKeysIn } from '../../src/home/pairing.ts';
import { attest } from '../../src/protocol/attestation.ts';
import type { Proof, Turn } from '../../src/protocol/host-operations.ts';
import { Key, randomHex } from '../../src/protocol/keys.ts';
import { message } from '../../src/protocol/templates.ts';

export const [ada, bo, scout, builder] = [Key.generate(), Key.generate(), Key.generate(), Key.generate()];

export const proofBy = (author: Key, text: string, owner?: Key): Proof => ({
  event: author.sign(message(text, []), Date.now()),
  authTag: owner ? attest(owner, author.pubkey) : null,
});

export const contextMessage = (from: string, text: string, pubkey = bo.pubkey) => ({
  id: randomHex(32),
  from,
  pubkey,
  text,
  at: 0,
});

export const requestOf = (from: string, ...proofs: Proof[]) => ({
  ...contextMessage(from, proofs.map(({ event }) => event.content).join(''), proofs[0]?.event.pubkey),
  delivery: randomHex(32),
  proofs,
});

export const answerFrom = (from: string, answer: string): Turn['results'][number] => ({
  from,
  ask: randomHex(32),
  state: 'answered',
  reason: null,
  explanation: 'the answer is posted',
  answer,
});

/** ada asks scout in #general. */
export function turnOf(text: string, changes: Partial<Turn> = {}): Turn {
  const proof = proofBy(ada, text);
  const request = requestOf('ada', proof);
  return {
    delivery: request.delivery,
    attempt: 1,
    agent: scout.pubkey,
    repeated: false,
    channel: {
      id: crypto.randomUUID(),
      name: 'general',
      type: 'stream',
      members: ['ada', 'scout'],
      pubkeys: [ada.pubkey, scout.pubkey],
      private: false,
      archived: false,
      topic: null,
      creator: ada.pubkey,
    },
    thread: request.id,
    request,
    results: [],
    earlierResults: [],
    waitsFor: [],
    context: [],
    contextIsCut: false,
    origin: { name: 'ada', pubkey: ada.pubkey, proof },
    refusedAnswer: null,
    corrections: [],
    consent: null,
    rotation: 0,
    ...changes,
  };
}

export const hostedScout = (changes = {}) => ({
  ...agentSpecSchema.parse({
    name: 'scout',
    runtime: { type: 'exec', command: 'cat' },
    cwd: '/',
    env: {},
    respondTo: 'owner',
    parallel: 1,
    ...changes,
  }),
  key: scout,
  authTag: attest(ada, scout.pubkey),
});

/** The keys of an owner who has never changed theirs. */
export const onlyKey = ({ pubkey }: { pubkey: string }) => ownerKeysIn({ owner: pubkey });
