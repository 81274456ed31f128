// Replaces the home's key in three steps: save the next key, tell the relay, swap. A later command can do the last.
import type { Home } from '../../home/home.ts';
import { findNextKey, type NextKey, removeNextKey, reserveNextKey, swapInNextKey } from '../../home/next-key.ts';
import { isRetryable, WilcoError } from '../../protocol/errors.ts';
import type { Key } from '../../protocol/keys.ts';
import { HOUR } from '../../protocol/time.ts';
import { type FoundRelay, fetchWorkspaceId } from './find-relay.ts';
import { type FollowUp, followUp } from './follow-up.ts';
import { fetchKeyState, fetchVerifiedAccount, saveIdentity } from './home-key.ts';

/** Far longer than a request can be on its way and still be accepted. */
const ABANDON_AFTER_MS = HOUR;

export interface ChangedKey extends Omit<FollowUp, 'isFinished'> {
  type: NextKey['type'];
  name: string;
  pubkey: string;
}

async function complete(home: Home, url: string, next: NextKey): Promise<ChangedKey> {
  const account = await fetchVerifiedAccount({ url, workspace: next.workspace }, next.key);
  swapInNextKey(home, next, () => saveIdentity(home, next.key, account, next.url));
  const { isFinished, ...outcome } = await followUp(home, url, next);
  // While the file is there, the next command tries again.
  if (isFinished) removeNextKey(home, next);
  return { type: next.type, name: account.name, pubkey: next.key.pubkey, ...outcome };
}

/** The reply may have been lost, or another run may have sent the same key first. */
async function wasAccepted(url: string, { key }: NextKey, failure: unknown): Promise<boolean> {
  const mayHaveWorked = failure instanceof WilcoError && (failure.retryable || failure.reason === 'replaced');
  return mayHaveWorked && (await fetchKeyState(url, key)).type === 'current';
}

/** `send` asks the relay to make the given key the account's. */
export async function changeKey(
  home: Home,
  type: NextKey['type'],
  { url, workspace }: FoundRelay,
  send: (next: Key) => Promise<unknown>,
): Promise<ChangedKey> {
  // A rotation may go through WILCO_RELAY_URL, which does not move the home.
  const isNewAddress = type !== 'rotate' && url !== home.findWorkspace()?.url;
  const next = reserveNextKey(home, { type, workspace, url: isNewAddress ? url : null });
  try {
    await send(next.key).catch(async (error: unknown) => {
      if (!(await wasAccepted(url, next, error))) throw error;
    });
    return await complete(home, url, next);
  } catch (error) {
    if (!isRetryable(error)) throw error;
    const outlook = 'If the relay did take the new key, the next `wilco` command that reaches it finishes the change.';
    throw new WilcoError(error.code, `${error.message} ${outlook}`, { cause: error });
  }
}

async function settle(home: Home, url: string, next: NextKey): Promise<ChangedKey | undefined> {
  const { type } = await fetchKeyState(url, next.key);
  if (type === 'current') return complete(home, url, next);
  const isOver = type !== 'unknown' || Date.now() - next.startedAt > ABANDON_AFTER_MS;
  if (!isOver || (await fetchWorkspaceId(url)) !== next.workspace) return undefined;
  // Only a removed person's last key can be invited back.
  if (type === 'removed') swapInNextKey(home, next, () => home.saveKey('identity', next.key));
  removeNextKey(home, next);
  return undefined;
}

/**
 * Finishes a change that was cut short, if the relay took its key. If the relay does not answer, that waits for a later
 * call. `url` overrides the home's address for the relay.
 */
export async function finishKeyChange(home: Home, url?: string): Promise<ChangedKey | undefined> {
  const [next, saved] = [findNextKey(home), home.findWorkspace()];
  const address = url ?? next?.url ?? saved?.url;
  if (!next || !address || (saved && saved.pubkey !== next.workspace)) return undefined;
  return settle(home, address, next).catch((error: unknown) =>
    isRetryable(error) ? undefined : Promise.reject(error),
  );
}
