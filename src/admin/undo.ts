import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import type { Home } from '../home/home.ts';

/** All that making or joining a workspace writes. They are named, since the home may be a folder with other things. */
const WRITTEN = [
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

/** Returns a function that takes away those of `paths` that a failed `up`, `login` or `restore` has made since this call. */
export function checkpoint(home: Home, paths = WRITTEN.map((name) => home.path(name))): () => void {
  const absent = paths.filter((path) => !existsSync(path));
  const hadHome = existsSync(home.dir);
  return () => {
    for (const path of absent) rmSync(path, { recursive: true, force: true });
    if (!hadHome && existsSync(home.dir) && readdirSync(home.dir).length === 0) rmdirSync(home.dir);
  };
}
