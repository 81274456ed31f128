// A person's key stays in their browser. The relay never sees it.
import { Key } from '../../protocol/keys.ts';
import { Store } from '../ui/store.ts';

const SECRET_KEY_ITEM = 'wilco.key';
const ACCOUNT_ITEM = 'wilco.account';

export function loadStoredKey(): Key | null {
  const nsec = localStorage.getItem(SECRET_KEY_ITEM);
  return nsec === null ? null : Key.parse(nsec);
}

/** One of the keys of the account that the drafts belong to. It stays the same when the stored key is replaced. */
const loadAccount = (): string | undefined => localStorage.getItem(ACCOUNT_ITEM) ?? loadStoredKey()?.pubkey;

const isLinkPage = /^\/(invite|sign-in|pair|reset)\//.test(location.pathname);
const accountAtLoad = loadAccount();

/** The key that this tab is signed in with. */
export const activeKey = new Store(isLinkPage ? null : loadStoredKey());

function clearStorage(): void {
  localStorage.clear();
  sessionStorage.clear();
}

/** `accountKeys` are the public keys of its account, oldest first. Another account's drafts and unsent messages are cleared. */
export function storeKey(key: Key, accountKeys = [key.pubkey]): void {
  if (loadStoredKey()?.pubkey === key.pubkey) return;
  const [first = key.pubkey] = accountKeys;
  const sameAccount = accountKeys.find((it) => it === loadAccount());
  if (!sameAccount) clearStorage();
  localStorage.setItem(ACCOUNT_ITEM, sameAccount ?? first);
  localStorage.setItem(SECRET_KEY_ITEM, key.exportNsec());
}

/** Reloads the app with the stored key. This also removes a link's secret from the browser's history. */
export const reloadApp = (path = '/'): void => location.replace(path);

/** Moves this tab to the stored key. A new key of the same account needs no reload, and keeps the unsent messages. */
export function followStoredKey(): void {
  const [stored, active] = [loadStoredKey(), activeKey.get()];
  const isSameAccount = loadAccount() === accountAtLoad;
  if (!isSameAccount) sessionStorage.clear();
  if (!stored || !active || !isSameAccount) reloadApp();
  else if (stored.pubkey !== active.pubkey) activeKey.set(stored);
}

export function signOut(): void {
  clearStorage();
  reloadApp();
}

// Another tab has signed in or out, or has replaced the key.
addEventListener('storage', ({ key }) => {
  if (key === null || key === SECRET_KEY_ITEM) followStoredKey();
});
