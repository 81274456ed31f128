import { describe, expect, test } from 'vitest';
import { fewestThatOpenAll, openSealedKeys, sealKey } from '../../src/client/sealed-keys.ts';
import { checkKeyChange } from '../../src/policy/key-changes.ts';
import { headOf, keysAfter, RECOVERY_GRACE_MS, signChange, verifyHistory } from '../../src/protocol/key-history.ts';
import { Key } from '../../src/protocol/keys.ts';
import { limits } from '../../src/protocol/limits.ts';
import { createRecoveryCode, parseRecoveryCode } from '../../src/protocol/recovery-code.ts';

const [first, second, third, code, newerCode, stranger] = Array.from({ length: 6 }, () => Key.generate());
const empty = { workspace: stranger.pubkey, account: first.pubkey, changes: [] };

/** Each step is a type, the key that allows it, the new key and a time. */
function historyOf(...steps) {
  const history = { ...empty, changes: [] };
  for (const [type, by, key, at = 0] of steps) {
    const reset = { type, key: key.pubkey, at, previous: headOf(history) };
    history.changes.push(type === 'reset' ? reset : signChange(history, { type, by, key, at }));
  }
  return history;
}

const recoveryKeysOf = (...steps) =>
  verifyHistory(historyOf(...steps))?.recovery.map(({ pubkey, expiresAt }) => [pubkey, expiresAt]);

describe('a key history', () => {
  const theft = [
    ['addRecovery', first, code],
    ['rotate', first, second],
    ['addRecovery', second, newerCode],
  ];

  test("lets a recovery code undo a thief's rotation, and end the thief's code", () => {
    const steps = [...theft, ['recover', code, third, RECOVERY_GRACE_MS - 1]];
    expect(verifyHistory(historyOf(...steps))).toMatchObject({ current: third.pubkey });
    expect(recoveryKeysOf(...steps)).toEqual([[code.pubkey, null]]);
    expect(verifyHistory(historyOf(...steps, ['recover', newerCode, stranger, RECOVERY_GRACE_MS]))).toBeNull();
  });

  test('keeps an older code working when a newer one is used, and does not extend its time', () => {
    const steps = [...theft, ['recover', newerCode, third, 5], ['addRecovery', newerCode, stranger, 9]];
    expect(recoveryKeysOf(...steps)).toEqual([
      [code.pubkey, RECOVERY_GRACE_MS],
      [stranger.pubkey, null],
    ]);
  });

  test('carries nothing across a reset', () => {
    expect(verifyHistory(historyOf(...theft, ['reset', null, third]))).toEqual({
      current: third.pubkey,
      all: [first.pubkey, second.pubkey, third.pubkey],
      beforeReset: [[first.pubkey, second.pubkey]],
      sinceReset: [third.pubkey],
      recovery: [],
    });
  });

  test.each([
    ['a stranger rotates', [['rotate', stranger, second]]],
    [
      'a replaced key rotates',
      [
        ['rotate', first, second],
        ['rotate', first, third],
      ],
    ],
    [
      'a replaced key makes a code',
      [
        ['rotate', first, second],
        ['addRecovery', first, code],
      ],
    ],
    ['the key recovers', [['recover', first, second]]],
    [
      'a code rotates',
      [
        ['addRecovery', first, code],
        ['rotate', code, second],
      ],
    ],
    ['an expired code recovers', [...theft, ['recover', code, third, RECOVERY_GRACE_MS]]],
    [
      'a code that replaced itself recovers',
      [
        ['addRecovery', first, code],
        ['addRecovery', code, newerCode],
        ['recover', code, third],
      ],
    ],
    [
      'an earlier key returns',
      [
        ['rotate', first, second],
        ['rotate', second, first],
      ],
    ],
    [
      'a reset names an earlier key',
      [
        ['rotate', first, second],
        ['reset', null, first],
      ],
    ],
  ])('is refused if %s', (_, steps) => {
    expect(verifyHistory(historyOf(...steps.slice(0, -1)))).not.toBeNull();
    expect(verifyHistory(historyOf(...steps))).toBeNull();
  });

  test('is refused if any part of it is altered, left out or moved to another workspace', () => {
    const history = historyOf(...theft);
    const [a, b, c] = history.changes;
    for (const changes of [
      [b, c],
      [a, c],
      [a, b, { ...c, at: 1 }],
      [a, b, { ...c, sig: b.sig }],
      [a, b, { ...c, keySig: c.sig }],
    ])
      expect(verifyHistory({ ...history, changes })).toBeNull();
    expect(verifyHistory({ ...history, workspace: first.pubkey })).toBeNull();
  });

  test("limits a thief's changes, and still takes a recovery", () => {
    const keys = [first, ...Array.from({ length: limits.keyChangesPerDay - 1 }, () => Key.generate())];
    const history = historyOf(
      ['addRecovery', first, code],
      ...keys.slice(1).map((key, at) => ['rotate', keys[at], key]),
    );
    const check = (type, by) => checkKeyChange(history, signChange(history, { type, by, key: third, at: 0 }), [], 0);
    expect(keysAfter(history).current).toBe(keys.at(-1).pubkey);
    expect(check('rotate', keys.at(-1))?.message).toContain('times a day');
    expect(check('recover', code)).toBeNull();
  });
});

test('a sealed key that does not open hides no other', () => {
  const junk = { ...sealKey(stranger, third.pubkey), key: second.pubkey };
  const sealed = [sealKey(first, second.pubkey), junk, sealKey(second, code.pubkey), sealKey(third, code.pubkey)];
  const pubkeys = (keys) => keys.map(({ pubkey }) => pubkey);
  expect(pubkeys(openSealedKeys(code, sealed))).toEqual(pubkeys([code, second, third, first]));
  expect(pubkeys(fewestThatOpenAll([first, second, third], sealed))).toEqual(pubkeys([second, third]));
});

describe('a recovery code', () => {
  const code = createRecoveryCode();

  test.each([
    ['with a BOM and CRLF', `\ufeff\r\n${code}\r\n\r\n`],
    ['in lower case', code.toLowerCase()],
    ['without its prefix', code.slice('WILCO-'.length)],
    ['with spaces for dashes', code.replaceAll('-', ' ')],
    ["with a word processor's dashes", code.replaceAll('-', '–')],
    ['wrapped', `${code.slice(0, 20)}\n  ${code.slice(20)}`],
    ['with O for 0 and l for 1', `WILCO${code.slice(5).replaceAll('0', 'O').replaceAll('1', 'l')}`],
    ['as JSON', JSON.stringify({ code })],
    ['twice in a note', `Wilco recovery code for ada at https://wilco.example:\n"${code}".\nRun wilco login. ${code}`],
  ])('is read %s', (_, text) => {
    expect(parseRecoveryCode(text).pubkey).toBe(parseRecoveryCode(code).pubkey);
  });

  test.each([
    ['WILCO-0000-0000-0000-0000-0000-0000-0000-0000', 'a wrong or missing character'],
    [code.slice(0, -1), 'a wrong or missing character'],
    [`${code}\n${createRecoveryCode()}`, 'several recovery codes'],
    [first.exportNsec(), 'has no recovery code'],
    ['', 'has no recovery code'],
  ])('is refused with the cause, and is not quoted (%#)', (text, cause) => {
    expect(() => parseRecoveryCode(text, 'code.txt')).toThrow(cause);
    expect(() => parseRecoveryCode(text, 'code.txt')).not.toThrow(code.slice(6, 20));
  });
});
