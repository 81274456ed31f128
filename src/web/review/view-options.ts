// How diffs are shown in this browser.
import { Store } from '../ui/store.ts';

const SPLIT_KEY = 'wilco.splitDiff';

export const prefersSplit = new Store(localStorage.getItem(SPLIT_KEY) !== null);
prefersSplit.subscribe(() =>
  prefersSplit.get() ? localStorage.setItem(SPLIT_KEY, 'on') : localStorage.removeItem(SPLIT_KEY),
);

const narrow = matchMedia('(width < 1060px)');

/** There is room neither for the list of files beside the diff, nor for the split view. */
export const isNarrow = new Store(narrow.matches);
narrow.addEventListener('change', ({ matches }) => isNarrow.set(matches));
