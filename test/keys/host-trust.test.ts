// What a host concludes from key histories, whatever the relay sends.
import { describe, expect, test } from 'vitest';
import { ownerKeysIn, type Pairing, unconfirmedKeyIn } from '../../src/home/pairing.ts';
import { isForOwner } from '../../src/host/memory/memory.ts';
import { canFollow, confirmHistory, followHistory } from '../../src/host/trust/owner-history.ts';
import { findProblemWithCommand, findProblemWithTurn, mayAnswerIn } from '../../src/host/trust/verify.ts';
import { type Action, commandTemplate, consentTemplate } from '../../src/protocol/control.ts';
import type { Turn } from '../../src/protocol/host-operations.ts';
import { headOf, type KeyHistory, type SignedChange, signChange } from '../../src/protocol/key-history.ts';
import { Key } from '../../src/protocol/keys.ts';
import type { RespondTo } from '../../src/protocol/shapes.ts';
import { ada, bo, builder, onlyKey, proofBy, requestOf, scout, turnOf } from '../host/fixtures.ts';

const [second, third, code, thief, admin, bo2, bo3] = Array.from({ length: 7 }, () => Key.generate());
const workspace = Key.generate().pubkey;
const paired: Pairing = { workspace, owner: ada.pubkey };

type Step = [SignedChange['type'], Key, Key] | ['reset', Key];

function historyOf(first: Key, ...steps: Step[]) {
  const history: KeyHistory = { workspace, account: first.pubkey, changes: [] };
  for (const step of steps)
    history.changes.push(
      step[0] === 'reset'
        ? { type: 'reset', key: step[1].pubkey, at: 1, previous: headOf(history) }
        : signChange(history, { type: step[0], by: step[1], key: step[2], at: 1 }),
    );
  return history;
}

const pubkeys = (...keys: Key[]) => keys.map(({ pubkey }) => pubkey);
const trustedIn = (pairing: Pairing) => ownerKeysIn(pairing).trusted;
const rotated = historyOf(ada, ['rotate', ada, second]);

describe("the owner's history", () => {
  test('is followed through several changes at once, and a recovery calls for new encryption', () => {
    const history = historyOf(ada, ['addRecovery', ada, code], ['rotate', ada, thief], ['recover', code, third]);
    const pairing = followHistory(paired, history);
    expect(trustedIn(pairing)).toEqual(pubkeys(ada, thief, third));
    expect([unconfirmedKeyIn(pairing), pairing.reencryptFor]).toEqual([undefined, third.pubkey]);
    expect(followHistory(pairing, history)).toEqual(pairing);
    expect(followHistory(paired, rotated).reencryptFor).toBeUndefined();
  });

  test('gives a host that was paired later the earlier keys, but none from before a reset', () => {
    const history = historyOf(ada, ['reset', admin], ['reset', second], ['rotate', second, third]);
    expect(trustedIn(followHistory({ workspace, owner: third.pubkey }, history))).toEqual(pubkeys(second, third));
  });

  const [rotation] = rotated.changes;
  test.each<[string, KeyHistory]>([
    ['a reset', historyOf(ada, ['reset', admin])],
    ['a rotation after a reset', historyOf(ada, ['reset', admin], ['rotate', admin, thief])],
    ['a rotation by a stranger', historyOf(ada, ['rotate', admin, thief])],
    ['a recovery by a key that is no recovery key', historyOf(ada, ['recover', code, thief])],
    ['an altered rotation', { ...rotated, changes: [{ ...rotation, key: thief.pubkey }] }],
    ["another account's history", historyOf(admin, ['rotate', admin, thief])],
  ])('is not followed through %s', (_, history) => {
    const pairing = followHistory(paired, history);
    expect(trustedIn(pairing)).toEqual(pubkeys(ada));
    expect(unconfirmedKeyIn(pairing)).toBe(history.changes.at(-1).key);
  });

  test('of another workspace is not followed', () => {
    expect(followHistory({ ...paired, workspace: bo.pubkey }, rotated).owner).toBe(ada.pubkey);
  });

  test('is followed up to a reset', () => {
    const history = historyOf(ada, ['rotate', ada, second], ['reset', admin]);
    expect([followHistory(paired, history).owner, canFollow(paired, history)]).toEqual([second.pubkey, false]);
  });

  test('cannot be rolled back, forked, or stripped of its recovery key', () => {
    const protect: Step = ['addRecovery', ada, code];
    const pairing = followHistory(paired, historyOf(ada, protect, ['rotate', ada, second]));
    for (const history of [
      historyOf(ada),
      historyOf(ada, protect, ['rotate', ada, thief]),
      historyOf(ada, ['rotate', ada, second], ['rotate', second, thief]),
    ]) {
      expect(followHistory(pairing, history)).toMatchObject({ owner: second.pubkey, history: pairing.history });
      expect(canFollow(pairing, history)).toBe(false);
    }
  });

  test('once confirmed, is followed again, and the keys between two resets stay untrusted', () => {
    const steps: Step[] = [
      ['reset', admin],
      ['rotate', admin, thief],
      ['reset', second],
    ];
    const confirmed = confirmHistory(paired, historyOf(ada, ...steps));
    expect([trustedIn(confirmed), confirmed.reencryptFor]).toEqual([pubkeys(ada, second), second.pubkey]);
    const later = followHistory(confirmed, historyOf(ada, ...steps, ['rotate', second, third]));
    expect(trustedIn(later)).toEqual(pubkeys(ada, second, third));
  });

  test('of an older backup can be confirmed', () => {
    const confirmed = confirmHistory(followHistory(paired, rotated), historyOf(ada));
    expect([trustedIn(confirmed), unconfirmedKeyIn(confirmed)]).toEqual([pubkeys(second, ada), undefined]);
  });
});

function askBy(signer: Key, origin: Key, more: Partial<Turn> = {}, attester?: Key) {
  const proof = proofBy(signer, 'look', attester);
  return turnOf('look', {
    request: requestOf('x', proof),
    origin: { name: 'x', pubkey: origin.pubkey, proof },
    ...more,
  });
}

const commandBy = (signer: Key, action: Action, attester?: Key) => ({
  event: signer.sign(commandTemplate(scout.pubkey, action), 0),
  authTag: proofBy(signer, '', attester).authTag,
  target: scout.pubkey,
  action,
});

describe("after a rotation, an admin's reset and a confirmed reset", () => {
  const history = historyOf(ada, ['rotate', ada, second], ['reset', admin], ['reset', third]);
  const owner = ownerKeysIn(confirmHistory(paired, history));
  const agent = { name: 'scout', owner, respondTo: 'owner' } as const;
  const keys: Array<[string, Key, boolean]> = [
    ['first', ada, true],
    ['rotated', second, true],
    ["admin's", admin, false],
    ['current', third, true],
  ];

  test.each(keys)('the %s key: its asks, agents and consents count only if it is trusted', (_, key, isTrusted) => {
    const fromBo = askBy(bo, bo);
    const consent = key.sign(consentTemplate(scout.pubkey, fromBo.request.delivery, 'look'), 0);
    for (const turn of [askBy(key, third), askBy(builder, third, {}, key), { ...fromBo, consent }])
      expect(findProblemWithTurn(agent, turn) === null).toBe(isTrusted);
    expect(isForOwner(agent, owner, askBy(key, third))).toBe(isTrusted);
    expect(findProblemWithCommand(owner, commandBy(builder, 'ping', key), 0) === null).toBe(isTrusted);
  });

  test.each(keys)('the %s key: it commands and answers only if it is current', (_, key) => {
    expect(findProblemWithCommand(owner, commandBy(key, 'approve'), 0) === null).toBe(key === third);
    expect(mayAnswerIn(agent, askBy(ada, second), commandBy(key, 'answer'))).toBe(key === third);
  });

  test("a history that comes with a turn cannot add to the owner's keys", () => {
    const keyHistories = [historyOf(ada, ['rotate', ada, thief])];
    expect(findProblemWithTurn(agent, askBy(thief, thief, { keyHistories }))).toMatch(/does not allow/);
    expect(findProblemWithTurn(agent, askBy(admin, third))).toMatch(/never confirmed/);
  });
});

describe('an entry in --respond-to', () => {
  const agentFor = (...keys: Key[]) => ({
    name: 'scout',
    owner: onlyKey(ada),
    respondTo: pubkeys(...keys) as RespondTo,
  });
  const twice = historyOf(bo, ['rotate', bo, bo2], ['rotate', bo2, bo3]);

  test('follows signed changes, whichever key it names', () => {
    for (const listed of [bo, bo2, bo3])
      for (const signer of [bo, bo3])
        expect(findProblemWithTurn(agentFor(listed), askBy(signer, bo3, { keyHistories: [twice] }))).toBeNull();
  });

  test.each<[string, KeyHistory]>([
    ['a reset', historyOf(bo, ['reset', bo2])],
    ['a forged rotation', historyOf(bo, ['rotate', admin, bo2])],
    ['a history that claims it by a reset', historyOf(bo2, ['reset', bo])],
  ])('does not follow %s', (_, history) => {
    expect(findProblemWithTurn(agentFor(bo), askBy(bo2, bo2, { keyHistories: [history] }))).toMatch(/does not allow/);
  });

  test('answers with its newest key, even if that is newer than the turn', () => {
    const answers = (key: Key) =>
      mayAnswerIn(agentFor(bo), askBy(bo, bo), { ...commandBy(key, 'answer'), keyHistories: [twice] });
    expect([bo, bo2, bo3].map(answers)).toEqual([false, false, true]);
  });
});
