import { describe, expect, test } from 'vitest';
import { findProblemWithCommand, findProblemWithTurn } from '../../src/host/trust/verify.ts';
import { commandTemplate, consentTemplate } from '../../src/protocol/control.ts';
import type { Turn } from '../../src/protocol/host-operations.ts';
import type { RespondTo } from '../../src/protocol/shapes.ts';
import { reaction } from '../../src/protocol/templates.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { ada, answerFrom, bo, builder, onlyKey, proofBy, requestOf, scout, turnOf } from './fixtures.ts';

const findProblem = (changes: Partial<Turn>, respondTo: RespondTo = 'owner') =>
  findProblemWithTurn({ owner: onlyKey(ada), respondTo }, turnOf('look', changes));

const byAda = proofBy(ada, 'look');
const byBo = proofBy(bo, 'look');
const bySibling = proofBy(builder, 'look', ada);
const fromSibling = requestOf('builder', bySibling);
const originBo = { name: 'bo', pubkey: bo.pubkey, proof: byBo };
const originAda = (proof: Turn['origin']['proof']) => ({ name: 'ada', pubkey: ada.pubkey, proof });

describe('a turn', () => {
  test.each<[string, Partial<Turn>, RespondTo?]>([
    ['from the owner', {}],
    ['from the owner, whose first message is deleted', { origin: originAda(null) }],
    ['in parts', { request: requestOf('ada', byAda, proofBy(ada, ' here')) }],
    ["from a sibling in the owner's chain", { request: fromSibling }],
    ['from a sibling in a chain of its own', { request: fromSibling, origin: originAda(bySibling) }],
    ['from someone on the list', { request: requestOf('bo', byBo), origin: originBo }, [bo.pubkey]],
    ['with no proof of its origin, for anyone', { request: fromSibling, origin: originAda(null) }, 'anyone'],
    ['with only results', { request: null, results: [answerFrom('builder', 'built')] }],
  ])('passes: %s', (_, changes, respondTo) => expect(findProblem(changes, respondTo)).toBeNull());

  const altered = { ...byAda, event: { ...byAda.event, content: 'other' } };
  const notAMessage = { event: ada.sign(reaction(byBo.event.id, 'look'), 0), authTag: null };
  test.each<[string, Partial<Turn>, RegExp]>([
    ['from another person', { request: requestOf('bo', byBo) }, /does not allow bo/],
    ["from another person's agent", { request: requestOf('builder', proofBy(builder, 'x', bo)) }, /not allow builder/],
    ["with another's attestation", { request: requestOf('bo', { ...byBo, authTag: bySibling.authTag }) }, /allow bo/],
    ['with one part by another person', { request: requestOf('ada', byAda, byBo) }, /does not allow/],
    [
      'with other text than was signed',
      { request: { ...requestOf('ada', byAda), text: 'x' } },
      /does not match what was signed/,
    ],
    ['with an altered event', { request: requestOf('ada', altered) }, /not a signed message/],
    ['with an event of another kind', { request: requestOf('ada', notAMessage) }, /not a signed message/],
    ['with no proof', { request: requestOf('ada') }, /not a signed message/],
    ["from a sibling in another person's chain", { request: fromSibling, origin: originBo }, /bo, who started/],
    ["whose origin's proof is another's", { request: fromSibling, origin: originAda(byBo) }, /no signed event shows/],
    ["whose origin's proof is altered", { request: fromSibling, origin: originAda(altered) }, /no signed event shows/],
    [
      'from a sibling, with no proof of its origin',
      { request: fromSibling, origin: originAda(null) },
      /no signed event shows/,
    ],
    ['with nothing in it', { request: null }, /neither/],
    ["with another person's correction", { corrections: [requestOf('bo', byBo)] }, /does not allow bo/],
    ['with an altered correction', { corrections: [requestOf('ada', altered)] }, /not a signed message/],
  ])('is declined: %s', (_, changes, why) => expect(findProblem(changes)).toMatch(why));
});

test("the owner's consent allows one delivery from another person, with the text that the owner saw", () => {
  const request = requestOf('bo', byBo);
  const by = (signer = ada, delivery = request.delivery, text = 'look') =>
    signer.sign(consentTemplate(scout.pubkey, delivery, text), Date.now());
  expect(findProblem({ request, origin: originBo, consent: by() })).toBeNull();
  for (const wrong of [by(bo), by(ada, 'a'.repeat(64)), by(ada, undefined, 'other'), { ...by(bo), pubkey: ada.pubkey }])
    expect(findProblem({ request, origin: originBo, consent: wrong })).toMatch(/does not allow bo/);
});

test('a command counts only if it is fresh, and the owner signed this action for this agent', () => {
  const now = Date.now();
  const stop = {
    event: ada.sign(commandTemplate(scout.pubkey, 'stop'), now),
    target: scout.pubkey,
    action: 'stop' as const,
  };
  expect(findProblemWithCommand(onlyKey(ada), stop, now)).toBeNull();
  expect(findProblemWithCommand(onlyKey(ada), stop, now + HOUR)).toMatch(/stale/);
  expect(findProblemWithCommand(onlyKey(bo), stop, now)).toMatch(/owner/);
  expect(findProblemWithCommand(onlyKey(ada), { ...stop, action: 'start' }, now)).toMatch(
    /does not match what was signed/,
  );
  expect(findProblemWithCommand(onlyKey(ada), { ...stop, target: builder.pubkey }, now)).toMatch(
    /does not match what was signed/,
  );
  expect(findProblemWithCommand(onlyKey(bo), { ...stop, event: { ...stop.event, pubkey: bo.pubkey } }, now)).toMatch(
    /not a signed/,
  );
});
