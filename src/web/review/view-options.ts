// How diffs are shown in this browser.
import { Store } from '../ui/store.ts';

function storedFlag(key: string): Store<boolean> {
  const store = new Store(localStorage.getItem(key) !== null);
  store.subscribe(() => (store.get() ? localStorage.setItem(key, 'on') : localStorage.removeItem(key)));
  return store;
}

export const prefersSplit = storedFlag('wilco.splitDiff');
export const hidesFileList = storedFlag('wilco.hideFileList');

const narrow = matchMedia('(width < 1060px)');

/** There is room neither for the list of files beside the diff, nor for the split view. */
export const isNarrow = new Store(narrow.matches);
narrow.addEventListener('change', ({ matches }) => isNarrow.set(matches));
