// Root is confined differently from other users, so tests that run as root can also run a host as `nobody`.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import { ancestorsOf } from '../../src/host/sandbox/paths.ts';
import type { Machine } from './machine.ts';
import { ROOT } from './programs.ts';
import { type Scope, scratchDir, testScope } from './scope.ts';

const NOBODY = 65534;
const isRoot = process.getuid?.() === 0;

export type User = 'root' | 'an ordinary user';
export const users: User[] = isRoot ? ['root', 'an ordinary user'] : ['an ordinary user'];

/** The checkout may be in a folder that only root can enter. The command then gets a view in which that one is open. */
function reachingCheckout(scope: Scope) {
  const root = resolve(ROOT);
  const closed = [root, ...ancestorsOf(root)].findLast((folder) => (statSync(folder).mode & 0o001) === 0);
  if (!closed) return [];
  const [from, to] = [quote(scratchDir(scope)), quote(root)];
  const script = [
    `mount --bind ${to} ${from} && mount -t tmpfs -o mode=755 none ${quote(closed)}`,
    `mkdir -p ${to} && cp ${from}/package.json ${to}`,
    ...['dist', 'node_modules', 'test'].map(
      (name) => `mkdir ${to}/${name} && mount --bind ${from}/${name} ${to}/${name}`,
    ),
    'exec "$@"',
  ];
  return ['unshare', '--mount', 'sh', '-c', script.join(' && '), 'sh'];
}

/** Hands a machine's files to the user, who also runs all that it starts from now on. Set up its agents first. */
export function switchUser(machine: Machine, user: User, scope: Scope = testScope) {
  if (user === 'root' || !isRoot) return;
  execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, machine.dir]);
  machine.prefix = [...reachingCheckout(scope), 'setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
}
