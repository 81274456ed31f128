// Making a recovery code, and finding out whether a person has one.
import { addRecoveryKey, fetchAccount } from '../../client/keys.ts';
import type { Credentials, Transport } from '../../client/transport.ts';
import { isRetryable, messageOf, WilcoError } from '../../protocol/errors.ts';
import { API_PATH } from '../../protocol/http.ts';
import { keysAfter, RECOVERY_GRACE_MS, validRecoveryKeys } from '../../protocol/key-history.ts';
import type { Key } from '../../protocol/keys.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { createRecoveryCode, parseRecoveryCode } from '../../protocol/recovery-code.ts';
import { SECOND } from '../../protocol/time.ts';
import { connectWith } from './home-key.ts';

export interface EarlierCodes {
  /** How many stopped working at once. */
  ended: number;
  /** When the last of the others stops working. Null if there are none. */
  workUntil: number | null;
}

/** For a person's key only: an agent would learn about its owner. */
export async function hasRecoveryCode(transport: Transport): Promise<boolean> {
  const options = { timeoutMs: 5 * SECOND };
  const { history } = await transport.post<Output<'keys.get'>>(`${API_PATH}/keys.get`, () => ({}), options);
  return validRecoveryKeys(keysAfter(history), transport.now()).length > 0;
}

function notRegisteredError(error: unknown): WilcoError {
  const outcome = isRetryable(error)
    ? 'The code that was printed may or may not work. Keep it and any earlier one, and run the command again.'
    : 'The code that was printed does not work.';
  const code = error instanceof WilcoError ? error.code : 'error';
  return new WilcoError(code, `${messageOf(error)} ${outcome}`, { cause: error });
}

/**
 * `handOver` gives the code to its person before the relay hears of it. Otherwise a crash could end the earlier code in
 * favour of one that nobody has. `earlier` is a code to end at once.
 */
export async function makeRecoveryCode(
  identity: Credentials,
  earlier: Key | undefined,
  handOver: (code: string) => Promise<void>,
): Promise<EarlierCodes> {
  const wilco = connectWith(identity);
  const { me } = await wilco.call('me', {});
  if (me.type !== 'person')
    throw new WilcoError('auth_error', `${me.name} is an agent. Only a person has a recovery code.`);
  const valid = validRecoveryKeys((await fetchAccount(wilco)).keys, wilco.now());
  const keptCount = earlier ? valid.findIndex(({ pubkey }) => pubkey === earlier.pubkey) : valid.length;
  if (keptCount < 0) {
    const fix = 'Give a code that still works, or leave out --recovery-file.';
    throw new WilcoError('auth_error', `That is not one of ${me.name}'s working recovery codes. ${fix}`);
  }

  const code = createRecoveryCode();
  await handOver(code);
  await addRecoveryKey(identity.url, earlier ?? identity.key, parseRecoveryCode(code)).catch((error: unknown) => {
    throw notRegisteredError(error);
  });
  const expiries = valid.slice(0, keptCount).map(({ expiresAt }) => expiresAt ?? wilco.now() + RECOVERY_GRACE_MS);
  return { ended: valid.length - keptCount, workUntil: keptCount > 0 ? Math.max(...expiries) : null };
}
