// Proves that a command runs on the machine of a running relay. Each relay process makes its own secret, so no backup
// and no earlier machine has one that works.
import { rmSync } from 'node:fs';
import { z } from 'zod';
import { readJson, writeJson } from './files.ts';
import type { Home } from './home.ts';

const secretPath = (home: Home): string => home.path('run', 'relay-secret.json');

export const readRelaySecret = (home: Home): string | undefined => readJson(secretPath(home), z.string());

/** Keeps the secret in the home until this process exits. */
export function shareRelaySecret(home: Home, secret: string): void {
  writeJson(secretPath(home), secret, { flush: false });
  process.once('exit', () => rmSync(secretPath(home), { force: true }));
}
