import { describe, expect, test } from 'vitest';
import { findProblemWithCommand, findProblemWithTurn } from '../../src/host/trust/verify.ts';
import { commandTemplate, consentTemplate } from '../../src/protocol/control.ts';
import type { Turn } from '../../src/protocol/host-operations.ts';
import type { RespondTo } from '../../src/protocol/shapes.ts';
import { reaction } from '../../src/protocol/templates.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { ada, answerFrom, bo, builder, proofBy, requestOf, scout, turnOf } from './fixtures.ts';

const fault = (changes: Partial<Turn>, respondTo: RespondTo = 'owner') =>
  findProblemWithTurn({ owner: ada.pubkey, respondTo }, turnOf('look', changes));

const byAda = proofBy(ada, 'look');
const byBo = proofBy(bo, 'look');
const bySibling = proofBy(builder, 'look', ada);
const fromSibling = requestOf('builder', bySibling);
const boBegan = { name: 'bo', pubkey: bo.pubkey, proof: byBo };
const adaBegan = (proof: Turn['origin']['proof']) => ({ name: 'ada', pubkey: ada.pubkey, proof });

describe('a turn', () => {
  test.each<[string, Partial<Turn>, RespondTo?]>([
    ['from the owner', {}],
    ['from the owner, whose first message is deleted', { origin: adaBegan(null) }],
    ['in parts', { request: requestOf('ada', byAda, proofBy(ada, ' here')) }],
    ["from a sibling in the owner's chain", { request: fromSibling }],
    ['from a sibling in a chain of its own', { request: fromSibling, origin: adaBegan(bySibling) }],
    ['from someone on the list', { request: requestOf('bo', byBo), origin: boBegan }, [bo.pubkey]],
    ['with no proof of its origin, for anyone', { request: fromSibling, origin: adaBegan(null) }, 'anyone'],
    ['of results alone', { request: null, results: [answerFrom('builder', 'built')] }],
  ])('passes: %s', (_, changes, respondTo) => expect(fault(changes, respondTo)).toBeNull());

  const altered = { ...byAda, event: { ...byAda.event, content: 'other' } };
  const notAMessage = { event: ada.sign(reaction(byBo.event.id, 'look'), 0), authTag: null };
  test.each<[string, Partial<Turn>, RegExp]>([
    ['from a stranger', { request: requestOf('bo', byBo) }, /does not admit bo/],
    ["from a stranger's agent", { request: requestOf('builder', proofBy(builder, 'x', bo)) }, /not admit builder/],
    ["with another's attestation", { request: requestOf('bo', { ...byBo, authTag: bySibling.authTag }) }, /admit bo/],
    ['with one part by a stranger', { request: requestOf('ada', byAda, byBo) }, /does not admit/],
    ['with other text than was signed', { request: { ...requestOf('ada', byAda), text: 'x' } }, /not what was signed/],
    ['with an altered event', { request: requestOf('ada', altered) }, /not a signed message/],
    ['with an event of another kind', { request: requestOf('ada', notAMessage) }, /not a signed message/],
    ['with no proof', { request: requestOf('ada') }, /not a signed message/],
    ["from a sibling in a stranger's chain", { request: fromSibling, origin: boBegan }, /bo, who began/],
    ["whose origin's proof is another's", { request: fromSibling, origin: adaBegan(byBo) }, /nothing signed/],
    ["whose origin's proof is altered", { request: fromSibling, origin: adaBegan(altered) }, /nothing signed/],
    ['from a sibling, with no proof of its origin', { request: fromSibling, origin: adaBegan(null) }, /nothing signed/],
    ['with nothing in it', { request: null }, /neither/],
    ["with a stranger's correction", { corrections: [requestOf('bo', byBo)] }, /does not admit bo/],
    ['with an altered correction', { corrections: [requestOf('ada', altered)] }, /not a signed message/],
  ])('is declined: %s', (_, changes, why) => expect(fault(changes)).toMatch(why));
});

test("the owner's consent admits one delivery of a stranger's, with the text that the owner saw", () => {
  const request = requestOf('bo', byBo);
  const by = (signer = ada, delivery = request.delivery, text = 'look') =>
    signer.sign(consentTemplate(scout.pubkey, delivery, text), Date.now());
  expect(fault({ request, origin: boBegan, consent: by() })).toBeNull();
  for (const wrong of [by(bo), by(ada, 'a'.repeat(64)), by(ada, undefined, 'other'), { ...by(bo), pubkey: ada.pubkey }])
    expect(fault({ request, origin: boBegan, consent: wrong })).toMatch(/does not admit bo/);
});

test('a command counts only if it is fresh, and the owner signed this action for this agent', () => {
  const now = Date.now();
  const stop = {
    event: ada.sign(commandTemplate(scout.pubkey, 'stop'), now),
    target: scout.pubkey,
    action: 'stop' as const,
  };
  expect(findProblemWithCommand(ada.pubkey, stop, now)).toBeNull();
  expect(findProblemWithCommand(ada.pubkey, stop, now + HOUR)).toMatch(/stale/);
  expect(findProblemWithCommand(bo.pubkey, stop, now)).toMatch(/owner/);
  expect(findProblemWithCommand(ada.pubkey, { ...stop, action: 'start' }, now)).toMatch(/not what was signed/);
  expect(findProblemWithCommand(ada.pubkey, { ...stop, target: builder.pubkey }, now)).toMatch(/not what was signed/);
  expect(findProblemWithCommand(bo.pubkey, { ...stop, event: { ...stop.event, pubkey: bo.pubkey } }, now)).toMatch(
    /not a signed/,
  );
});
