// Why a running host's heartbeats fail. The relay cannot say, so `status` reads it here.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { readText } from './files.ts';
import type { Home } from './home.ts';

const pathIn = (home: Home): string => home.path('run', 'host-trouble');

export function saveHostTrouble(home: Home, trouble: string | null): void {
  if (trouble === null) rmSync(pathIn(home), { force: true });
  else writeFileSync(pathIn(home), trouble, { mode: 0o600 });
}

export const readHostTrouble = (home: Home): string | null =>
  existsSync(pathIn(home)) ? readText(pathIn(home)) : null;
