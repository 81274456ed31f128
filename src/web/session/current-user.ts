import { WilcoError } from '../../protocol/errors.ts';
import { createClient } from '../workspace/session.ts';
import { loadStoredKey } from './stored-key.ts';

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
