// Replaces this browser's key. The next key is stored before the relay hears of it, so that after a crash or a lost
// reply the browser has whichever key works.
import { fetchAccount, isCurrentKey } from '../../client/keys.ts';
import { Key } from '../../protocol/keys.ts';
import { DAY } from '../../protocol/time.ts';
import { activeKey, followStoredKey, loadStoredKey, storeKey } from '../session/stored-key.ts';
import { createClient } from '../workspace/session.ts';
import { scheduleFollowUp } from './follow-up.tsx';
import { loadNextKeys, removeNextKey, storeNextKey } from './next-keys.ts';

/** A request can arrive after its page has gone, so a key that the relay does not know yet is kept this long. */
const KEEP_MS = DAY;

async function adopt(key: Key): Promise<void> {
  const { keys, history } = await fetchAccount(createClient(key));
  // Another tab may have been quicker.
  if (loadStoredKey()?.pubkey !== key.pubkey) {
    storeKey(key, keys.all);
    scheduleFollowUp(history.changes.find((change) => change.key === key.pubkey)?.type ?? 'rotate');
  }
  removeNextKey(key);
  followStoredKey();
}

/** Signs in with a next key if the relay has accepted one, and returns whether it has. */
export async function settleNextKeys(): Promise<boolean> {
  for (const { key, at } of loadNextKeys()) {
    const isInUse = key.pubkey === activeKey.get()?.pubkey;
    if (!isInUse && (await isCurrentKey(location.origin, key))) {
      await adopt(key);
      return true;
    }
    if (isInUse || Date.now() - at > KEEP_MS) removeNextKey(key);
  }
  return false;
}

/** `send` asks the relay to make `next` the account's key. */
export async function replaceKey(send: (next: Key) => Promise<unknown>): Promise<void> {
  const before = loadStoredKey()?.pubkey;
  const isDone = async (): Promise<boolean> => loadStoredKey()?.pubkey !== before || (await settleNextKeys());
  // An earlier attempt may have worked after all.
  if (await isDone()) return;
  const next = Key.generate();
  storeNextKey(next);
  try {
    await send(next);
    await adopt(next);
  } catch (error) {
    // Only the reply may have been lost, or another tab may have made the change.
    if (!(await isDone()) && loadStoredKey()?.pubkey === before) throw error;
  }
}
