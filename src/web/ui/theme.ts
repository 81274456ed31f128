import { Store } from './store.ts';

export const themes = ['system', 'light', 'dark'] as const;
export type Theme = (typeof themes)[number];

const STORAGE_KEY = 'wilco.theme';

export const theme = new Store<Theme>(themes.find((it) => it === localStorage.getItem(STORAGE_KEY)) ?? 'system');

function apply(): void {
  document.documentElement.dataset.theme = theme.get();
  localStorage.setItem(STORAGE_KEY, theme.get());
}

apply();
theme.subscribe(apply);
