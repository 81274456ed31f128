// Why a running host's heartbeats are failing. The relay cannot know, so `wilco status` reads the reason from a file.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { readText } from './files.ts';
import type { Home } from './home.ts';

const filePath = (home: Home): string => home.path('run', 'host-trouble');

export function saveHostError(home: Home, message: string | null): void {
  if (message === null) rmSync(filePath(home), { force: true });
  else writeFileSync(filePath(home), message, { mode: 0o600 });
}

export const readHostError = (home: Home): string | null =>
  existsSync(filePath(home)) ? readText(filePath(home)) : null;
