import { Key } from '../../protocol/keys.ts';

const ITEM = 'wilco.key';

export function storedKey(): Key | null {
  const nsec = localStorage.getItem(ITEM);
  return nsec === null ? null : Key.parse(nsec);
}

/** Keeps the key in this browser, and loads the app afresh as its holder. */
export function signInAs(key: Key, path = '/'): void {
  localStorage.setItem(ITEM, key.exportNsec());
  location.replace(path);
}
