// What must be readable for the programs on an agent's PATH to run, wherever they are installed.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { isWithin, type PathResolver } from './paths.ts';

export interface Toolchains {
  readable: string[];
  /** A version manager finds its files through HOME, and the agent has another. */
  variables: Record<string, string>;
}

interface Manager {
  /** Matches its folder on the PATH. */
  onPath: RegExp;
  variable: string;
  root(folder: string): string;
}

const rustupHome = (bin: string): string => process.env.RUSTUP_HOME ?? join(bin, '..', '..', '.rustup');

const MANAGERS: Manager[] = [
  { onPath: /\/\.?cargo\/bin$/, variable: 'RUSTUP_HOME', root: rustupHome },
  { onPath: /\/\.?pyenv\/shims$/, variable: 'PYENV_ROOT', root: dirname },
  { onPath: /\/\.?rbenv\/shims$/, variable: 'RBENV_ROOT', root: dirname },
  { onPath: /\/\.?nodenv\/shims$/, variable: 'NODENV_ROOT', root: dirname },
  { onPath: /\/\.?asdf\/shims$/, variable: 'ASDF_DATA_DIR', root: dirname },
  { onPath: /\/\.?mise\/shims$/, variable: 'MISE_DATA_DIR', root: dirname },
  { onPath: /\/\.?volta\/bin$/, variable: 'VOLTA_HOME', root: dirname },
];

/** Beside `bin`, one of these marks a folder as one program's installation. */
const INSTALLATION_MARKS = ['lib', 'libexec', 'pyvenv.cfg', 'go.env'];
/** A project may have `bin` and `lib` too. */
const PROJECT_MARKS = ['.git', '.env'];

/** The outermost `node_modules` that a path is in, since a package's dependencies may be anywhere in it. */
function packagesFolderOf(path: string): string | undefined {
  const at = `${path}${sep}`.indexOf(`${sep}node_modules${sep}`);
  return at < 0 ? undefined : join(path.slice(0, at), 'node_modules');
}

/** A folder of programs, with the installation around it. `~/.local` and `~/.cargo` also hold logins, so stay closed. */
function installationOf(folder: string, ownerHome: string): string[] {
  const [packages, prefix] = [packagesFolderOf(folder), dirname(folder)];
  if (packages) return [packages];
  if (!['bin', 'sbin'].includes(basename(folder)) || isWithin(prefix, ownerHome)) return [folder];
  if (basename(prefix) === '.local') return [folder, join(prefix, 'lib'), join(prefix, 'share', 'uv', 'python')];
  const has = (name: string): boolean => existsSync(join(prefix, name));
  return INSTALLATION_MARKS.some(has) && !PROJECT_MARKS.some(has) ? [prefix] : [folder];
}

/** What a program or a script needs: its installation if it has one, and otherwise only itself. */
export function filesOfProgram(path: string, resolver: PathResolver, ownerHome: string): string[] {
  const real = resolver.resolveOwners(path);
  if (!real || !statSync(real).isFile()) return [];
  const isInstalled = packagesFolderOf(real) !== undefined || basename(dirname(real)) === 'bin';
  return isInstalled ? installationOf(dirname(real), ownerHome) : [real];
}

function listLinks(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  } catch {
    // A PATH may name a file, or a folder that cannot be listed. Nothing runs from there.
    return [];
  }
}

/** `isSystem` spares a look at the thousands of links in folders such as `/usr/bin`, which are readable anyway. */
export function findToolchains(
  path: string[],
  resolver: PathResolver,
  ownerHome: string,
  isSystem: (folder: string) => boolean,
): Toolchains {
  const toolchains: Toolchains = { readable: [join(ownerHome, '.tool-versions')], variables: {} };
  for (const folder of new Set(path.flatMap((it) => resolver.resolveOwners(it) ?? []))) {
    const manager = MANAGERS.find(({ onPath }) => onPath.test(folder));
    const root = manager && resolver.resolveOwners(manager.root(folder));
    if (manager && root) {
      toolchains.readable.push(root);
      toolchains.variables[manager.variable] ??= root;
    }
    // Where the programs of `pip install --user` find their packages.
    if (folder === join(ownerHome, '.local', 'bin')) toolchains.variables.PYTHONUSERBASE = dirname(folder);
    if (isSystem(folder) || isWithin(folder, ownerHome)) continue;
    const linked = listLinks(folder).flatMap((link) => filesOfProgram(link, resolver, ownerHome));
    toolchains.readable.push(...installationOf(folder, ownerHome), ...linked);
  }
  return toolchains;
}
