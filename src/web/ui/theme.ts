import { Store } from './store.ts';

export const themes = ['system', 'light', 'dark'] as const;
export type Theme = (typeof themes)[number];

const ITEM = 'wilco.theme';

export const theme = new Store<Theme>(themes.find((it) => it === localStorage.getItem(ITEM)) ?? 'system');

function apply(): void {
  document.documentElement.dataset.theme = theme.get();
  localStorage.setItem(ITEM, theme.get());
}

apply();
theme.subscribe(apply);
