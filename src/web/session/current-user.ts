import { fetchAccount } from '../../client/keys.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Key } from '../../protocol/keys.ts';
import { createClient } from '../workspace/session.ts';
import { loadStoredKey, storeKey } from './stored-key.ts';

/** Who this browser is signed in as. Null if it has no key, or if the relay refuses the key. */
export async function fetchCurrentUser(): Promise<{ name: string; pubkey: string } | null> {
  const key = loadStoredKey();
  try {
    return key && (await createClient(key).call('me', {})).me;
  } catch (error) {
    if (error instanceof WilcoError && error.code === 'auth_error') return null;
    throw error;
  }
}

/** The stored key, unless it has been replaced. With such a key, the relay refuses even a good invite. */
export async function loadUnreplacedKey(): Promise<Key | null> {
  const key = loadStoredKey();
  try {
    if (key) await createClient(key).call('me', {});
    return key;
  } catch (error) {
    if (error instanceof WilcoError && error.code === 'auth_error') return error.reason === 'replaced' ? null : key;
    throw error;
  }
}

/** Stores a key that the relay accepts. If it replaces a key of the same account, the drafts stay. */
export async function storeAccountKey(key: Key): Promise<void> {
  storeKey(key, (await fetchAccount(createClient(key))).keys.all);
}
