// Whether a signed change may be added to a key history. Nothing that the key's holder does can block a recovery.
import { Refusal } from '../protocol/errors.ts';
import {
  applyChange,
  headOf,
  type KeyHistory,
  keysAfter,
  mayChange,
  type SealedKey,
  type SignedChange,
} from '../protocol/key-history.ts';
import { limits } from '../protocol/limits.ts';
import { DAY, SECOND } from '../protocol/time.ts';
import { recoveryCodeEnded } from './keys.ts';
import { notAuthorized, type PolicyResult } from './refusals.ts';

/** How often a day each recovery code works once the limit is reached, since a thief can reach it on purpose. */
const SPARE_RECOVERIES = 10;

function checkLimits(history: KeyHistory, { type, by }: SignedChange, recoveryKeys: number, now: number): PolicyResult {
  if (recoveryKeys > limits.recoveryCodes)
    return new Refusal(
      'restricted',
      `an account has at most ${limits.recoveryCodes} recovery codes, counting replaced ones that have not expired`,
      'To end some at once, run `wilco key recovery --recovery-file F` with an earlier code.',
    );
  const today = history.changes.filter(({ at }) => at > now - DAY);
  const ownRecoveries = today.filter((it) => it.type === 'recover' && it.by === by).length;
  if (today.length < limits.keyChangesPerDay || (type === 'recover' && ownRecoveries < SPARE_RECOVERIES)) return null;
  return new Refusal('restricted', `keys can be changed ${limits.keyChangesPerDay} times a day`, 'Try again tomorrow.');
}

/** The caller checks the signatures. */
export function checkKeyChange(
  history: KeyHistory,
  change: SignedChange,
  sealedKeys: SealedKey[],
  now: number,
): PolicyResult {
  if (change.previous !== headOf(history))
    return new Refusal('duplicate', "the account's keys have just changed", 'Try again.', { reason: 'stale_history' });
  if (Math.abs(change.at - now) > limits.authClockSeconds * SECOND)
    return new Refusal('invalid', "the change's time is too far from the relay's", "Correct this machine's clock.");
  const before = keysAfter(history);
  if (!mayChange(before, change))
    return change.type === 'rotate' || change.by === before.current
      ? notAuthorized('The current key signs a rotation, and a recovery key signs a recovery.')
      : recoveryCodeEnded();

  const { all, recovery } = applyChange(before, change);
  const recipients = [change.key, ...recovery.map(({ pubkey }) => pubkey)];
  if (
    !sealedKeys.every(({ key, to }) => all.includes(key) && recipients.includes(to) && [key, to].includes(change.key))
  )
    return new Refusal('invalid', "a sealed key must be one of the account's, and must be the new key or be for it");
  return checkLimits(history, change, recovery.length, now);
}
