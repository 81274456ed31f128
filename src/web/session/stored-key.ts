// A person's key stays in their browser. The relay never sees it.
import { Key } from '../../protocol/keys.ts';
import { Store } from '../ui/store.ts';

const SECRET_KEY_ITEM = 'wilco.key';
const ONLY_COPY_ITEM = 'wilco.onlyCopy';

/** Whether the key was created in this browser and has never been exported. */
export const isOnlyCopy = new Store(localStorage.getItem(ONLY_COPY_ITEM) !== null);

export function loadStoredKey(): Key | null {
  const nsec = localStorage.getItem(SECRET_KEY_ITEM);
  return nsec === null ? null : Key.parse(nsec);
}

function clearStorage(): void {
  localStorage.clear();
  sessionStorage.clear();
}

/** Replacing a key also clears its drafts and unsent messages. */
export function storeKey(key: Key, { isNew = false } = {}): void {
  if (loadStoredKey()?.pubkey === key.pubkey) return;
  clearStorage();
  localStorage.setItem(SECRET_KEY_ITEM, key.exportNsec());
  if (isNew) localStorage.setItem(ONLY_COPY_ITEM, 'yes');
}

export function recordKeyExport(): void {
  localStorage.removeItem(ONLY_COPY_ITEM);
  isOnlyCopy.set(false);
}

/** Reloads the app with the stored key. This also removes a link's secret from the browser's history. */
export const reloadApp = (path = '/'): void => location.replace(path);

export function signOut(): void {
  clearStorage();
  reloadApp();
}

// Another tab has signed in or out.
addEventListener('storage', ({ key }) => {
  if (key !== null && key !== SECRET_KEY_ITEM) return;
  sessionStorage.clear();
  reloadApp();
});
