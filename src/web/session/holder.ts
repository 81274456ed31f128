import { WilcoError } from '../../protocol/errors.ts';
import { clientFor } from '../workspace/session.ts';
import { storedKey } from './stored-key.ts';

/** Who this browser is signed in as. Null if it has no key, or if the relay refuses the key. */
export async function currentHolder(): Promise<{ name: string; pubkey: string } | null> {
  const key = storedKey();
  try {
    return key && (await clientFor(key).call('me', {})).me;
  } catch (error) {
    if (error instanceof WilcoError && error.code === 'auth_error') return null;
    throw error;
  }
}
