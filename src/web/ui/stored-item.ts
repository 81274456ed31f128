// Items of the browser's storage that the screen follows, in this tab and in the others.
import { useSyncExternalStore } from 'react';
import { Store } from './store.ts';

const changes = new Store<void>(undefined);
addEventListener('storage', () => changes.set());

/** Null removes the item. */
export function setStoredItem(name: string, value: string | null): void {
  if (value === null) localStorage.removeItem(name);
  else localStorage.setItem(name, value);
  changes.set();
}

export const useStoredItem = (name: string): string | null =>
  useSyncExternalStore(changes.subscribe, () => localStorage.getItem(name));
