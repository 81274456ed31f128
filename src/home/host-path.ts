// The running host's PATH, which is searched for its agents' programs. A service's PATH differs from a shell's.
import { existsSync } from 'node:fs';
import { readText, writePrivate } from './files.ts';
import type { Home } from './home.ts';

const filePath = (home: Home): string => home.path('run', 'host-path');

export const saveHostPath = (home: Home): void => writePrivate(filePath(home), process.env.PATH ?? '');

export const readHostPath = (home: Home): string | undefined =>
  existsSync(filePath(home)) ? readText(filePath(home)) : undefined;
