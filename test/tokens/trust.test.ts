import { expect, test } from 'vitest';
import { externalSourceOf } from '../../src/host/trust/external.ts';
import { findProblemWithTurn } from '../../src/host/trust/verify.ts';
import type { Turn } from '../../src/protocol/host-operations.ts';
import { Key } from '../../src/protocol/keys.ts';
import { DAY } from '../../src/protocol/time.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { signGrant, tokenOf } from './support.ts';

test("a host takes a token's ask only with a grant that covers it, whatever the relay says", async () => {
  const relay = await relayOn(sqlite);
  const { ada } = relay;
  const host = await createManualHost(relay);
  const agents = [(await host.place('scout')).pubkey];
  const ci = await tokenOf(relay, ada, ['scout']);
  await ci.wilco.send('@scout', 'hello');
  const turn = await host.take();
  const [proof] = turn.request.proofs;
  const problemWith = (changed: Turn, keys = [ada.pubkey]) =>
    findProblemWithTurn(
      { name: 'scout', respondTo: 'owner', owner: { current: keys.at(-1), trusted: keys, known: keys } },
      changed,
    );
  const withGrant = (grant): Turn => ({
    ...turn,
    request: { ...turn.request, proofs: [{ ...proof, grant }] },
    origin: { ...turn.origin, proof: { ...proof, grant } },
  });
  const granted = (fields, by = ada, key = ci.key) => withGrant(signGrant(by, key, { agents, ...fields }).grant);
  const stranger = relay.actor('eve');

  expect(problemWith(turn)).toBeNull();
  expect(externalSourceOf({ ...turn, external: undefined })).toBe('token');
  expect(problemWith(withGrant(undefined))).toContain('does not allow');
  expect(problemWith(granted({}, stranger))).toContain('does not allow');
  expect(problemWith(granted({}, ada, stranger.key))).toContain('no signed grant');
  expect(problemWith(withGrant({ ...proof.grant, tags: [...proof.grant.tags, ['p', ada.pubkey]] }))).toContain(
    'no signed',
  );
  expect(problemWith(granted({ agents: [stranger.pubkey] }))).toBe('the token ci may not ask it');
  expect(problemWith(granted({ expiresAt: Date.now() - 4 * DAY }))).toBe('the token ci has expired');
  expect(problemWith(turn, [ada.pubkey, Key.generate().pubkey])).toContain('has been replaced');
  expect(problemWith({ ...turn, request: null, corrections: [turn.request] })).toContain('cannot correct');
});
