import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'dist/wilco.cjs');

const PATH = process.env.PATH?.split(delimiter) ?? [];
const DEBIAN_POSTGRES = '/usr/lib/postgresql';

export const findProgram = (name: string, folders = PATH) => folders.map((dir) => join(dir, name)).find(existsSync);

/** Its real path, so that `postgres` and `pg_ctl` lie beside it. */
export function findInitdb() {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort((a, b) => +b - +a) : [];
  const found = findProgram('initdb', [...PATH, ...versions.map((version) => join(DEBIAN_POSTGRES, version, 'bin'))]);
  return found && realpathSync(found);
}

/** Debian keeps it off an ordinary user's PATH. */
export const findNginx = () => findProgram('nginx', [...PATH, '/usr/sbin']);
