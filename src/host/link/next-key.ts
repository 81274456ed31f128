// A host's new key is saved before the relay hears of it, so after a crash one of the two saved keys works.
import { rmSync } from 'node:fs';
import { Transport } from '../../client/transport.ts';
import type { Home } from '../../home/home.ts';
import { withKeyLock } from '../../home/lock.ts';
import type { Key } from '../../protocol/keys.ts';
import { hasAccessEnded, isUnknownKey, SIGN_IN_TIMEOUT_MS } from './access.ts';

export const discardNextHostKey = (home: Home): void => rmSync(home.keyPath('next-host'), { force: true });

/** Does nothing if another process has done it, because that one may since have saved a later key. */
export function promoteNextHostKey(home: Home, next: Key): void {
  withKeyLock(home, () => {
    if (home.findKey('next-host')?.pubkey !== next.pubkey) return;
    home.saveKey('host', next);
    discardNextHostKey(home);
  });
}

/** The host's key, after finishing any replacement that the relay has accepted. */
export async function settleHostKey(home: Home): Promise<Key> {
  const next = home.findKey('next-host');
  if (!next) return home.key('host');
  try {
    await new Transport({ url: home.workspace().url, key: next }).signIn(SIGN_IN_TIMEOUT_MS);
  } catch (error) {
    if (isUnknownKey(error) || hasAccessEnded(error)) return home.key('host');
    throw error;
  }
  promoteNextHostKey(home, next);
  return home.key('host');
}
