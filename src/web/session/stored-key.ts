// A person's key stays in their browser. The relay never sees it.
import { Key } from '../../protocol/keys.ts';
import { Store } from '../ui/store.ts';

const KEY = 'wilco.key';
const ONLY_COPY = 'wilco.onlyCopy';

/** Whether the key was made here and has never been exported. */
export const isOnlyCopy = new Store(localStorage.getItem(ONLY_COPY) !== null);

export function storedKey(): Key | null {
  const nsec = localStorage.getItem(KEY);
  return nsec === null ? null : Key.parse(nsec);
}

function forgetAll(): void {
  localStorage.clear();
  sessionStorage.clear();
}

/** Another key's drafts and unsent messages go with that key. */
export function keepKey(key: Key, { isNew = false } = {}): void {
  if (storedKey()?.pubkey === key.pubkey) return;
  forgetAll();
  localStorage.setItem(KEY, key.exportNsec());
  if (isNew) localStorage.setItem(ONLY_COPY, 'yes');
}

export function noteExport(): void {
  localStorage.removeItem(ONLY_COPY);
  isOnlyCopy.set(false);
}

/** Loads the app afresh, as the holder of the stored key. A link's secret leaves the history with that. */
export const enter = (path = '/'): void => location.replace(path);

export function signOut(): void {
  forgetAll();
  enter();
}

// Another tab has signed in or out.
addEventListener('storage', ({ key }) => {
  if (key !== null && key !== KEY) return;
  sessionStorage.clear();
  enter();
});
