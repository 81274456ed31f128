import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import type { Home } from '../home/home.ts';

/**
 * Every path that creating or joining a workspace writes. They are listed because the home may hold other files too.
 */
const WORKSPACE_PATHS = [
  'workspace.json',
  'first-run',
  'keys/identity.key',
  'keys/relay.key',
  'keys/host.key',
  'keys',
  'wilco.db',
  'wilco.db-wal',
  'wilco.db-shm',
  'logs',
  'run',
];

/**
 * Returns a function that deletes each of `paths` created since this call, to undo a failed `up`, `login` or `restore`.
 */
export function prepareUndo(home: Home, paths = WORKSPACE_PATHS.map((name) => home.path(name))): () => void {
  const absent = paths.filter((path) => !existsSync(path));
  const hadHome = existsSync(home.dir);
  return () => {
    for (const path of absent) rmSync(path, { recursive: true, force: true });
    if (!hadHome && existsSync(home.dir) && readdirSync(home.dir).length === 0) rmdirSync(home.dir);
  };
}
