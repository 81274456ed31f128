// What no sandbox shows unless it is opened by name: everything but the system.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir, tmpdir, userInfo } from 'node:os';
import type { Home } from '../../home/home.ts';

const SYSTEM_FOLDER = /^(bin|sbin|lib\w*|usr|etc|opt|nix|gnu|snap|proc|sys|dev|System|Library|Applications|private)$/;
/** The secrets among the system's files, which a host that runs as root could read, and macOS's temporary folders. */
const PRIVATE_SYSTEM_PATHS = [
  ...['shadow', 'shadow-', 'gshadow', 'gshadow-', 'ssh', 'ssl/private', 'letsencrypt'].map((name) => `/etc/${name}`),
  '/private/tmp',
  '/private/var/folders',
];

const realPaths = (paths: string[]): string[] => paths.filter(existsSync).map((path) => realpathSync(path));

function accountHome(): string[] {
  try {
    return [userInfo().homedir];
  } catch {
    // A container may run as a user that has no account.
    return [];
  }
}

/** HOME and the account's own home may differ. Either may be the root in a container, which is then no home. */
export const ownerHomes = (): string[] => realPaths([homedir(), ...accountHome()]).filter((path) => path !== '/');

export function hiddenPaths(home: Home): string[] {
  const others = readdirSync('/', { withFileTypes: true })
    .filter((entry) => !entry.isSymbolicLink() && !SYSTEM_FOLDER.test(entry.name))
    .map(({ name }) => `/${name}`);
  return [...new Set([...others, ...ownerHomes(), ...realPaths([home.dir, tmpdir(), ...PRIVATE_SYSTEM_PATHS])])];
}
