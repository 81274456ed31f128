// The PATH of the running host, on which its agents' programs are looked for. A service's is not a shell's.
import { existsSync } from 'node:fs';
import { readText, writePrivate } from './files.ts';
import type { Home } from './home.ts';

const pathIn = (home: Home): string => home.path('run', 'host-path');

export const saveHostPath = (home: Home): void => writePrivate(pathIn(home), process.env.PATH ?? '');

export const readHostPath = (home: Home): string | undefined =>
  existsSync(pathIn(home)) ? readText(pathIn(home)) : undefined;
