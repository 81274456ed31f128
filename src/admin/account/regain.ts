// The three ways for a home to get an existing account: its recovery code, a reset link and a sign-in link.
import { claimReset, fetchAccountByCode, recoverKey } from '../../client/keys.ts';
import { openSignInLink } from '../../client/sign-in.ts';
import type { Home } from '../../home/home.ts';
import { findIntactKey } from '../../home/identity.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import type { Link } from '../../protocol/links.ts';
import type { ResetEffects } from '../../protocol/operations/keys.ts';
import { type ChangedKey, changeKey } from './change-key.ts';
import { findRelay } from './find-relay.ts';
import { connectWith, fetchVerifiedAccount, makeRoomForKey, saveIdentity } from './home-key.ts';

export interface LoggedIn {
  name: string;
  pubkey: string;
}

export async function logInWithCode(home: Home, address: string, recovery: Key): Promise<ChangedKey> {
  const relay = await findRelay(home, address);
  const { keys } = await fetchAccountByCode(relay.url, recovery);
  await makeRoomForKey(home, relay.url, (_, { pubkey }) => keys.all.includes(pubkey));
  return changeKey(home, 'recover', relay, (next) => recoverKey(relay.url, recovery, next));
}

/**
 * `announce` gets what the reset will not keep, and throws to call it off. Running this again after a crash is no
 * error: the result then says only who the home is.
 */
export async function logInWithResetLink(
  home: Home,
  { url: address, code }: Link,
  announce: (effects: ResetEffects) => Promise<void>,
): Promise<ChangedKey | LoggedIn> {
  const relay = await findRelay(home, address);
  const { url } = relay;
  let effects: ResetEffects;
  try {
    effects = await connectWith({ url, key: Key.generate() }).call('resets.check', { code });
  } catch (error) {
    const key = findIntactKey(home);
    if (!key || !(error instanceof WilcoError && error.reason === 'invite_exhausted')) throw error;
    // The relay lets only the key that used the link claim it again.
    const { name, pubkey } = await claimReset({ url, code }, key).catch(() => Promise.reject(error));
    return { name, pubkey };
  }
  await makeRoomForKey(home, url, (name) => name === effects.name);
  await announce(effects);
  return changeKey(home, 'reset', relay, (next) => claimReset({ url, code }, next));
}

export async function logInWithSignInLink(home: Home, link: Link): Promise<LoggedIn> {
  const relay = await findRelay(home, link.url);
  const { url } = relay;
  await makeRoomForKey(home, url, async (_, key) => {
    const { isYours } = await connectWith({ url, key }).call('links.check', { code: link.code, type: 'signIn' });
    return isYours;
  });
  const { key } = await openSignInLink({ ...link, url });
  const account = await fetchVerifiedAccount(relay, key);
  saveIdentity(home, key, account, url);
  return { name: account.name, pubkey: key.pubkey };
}
