// In the owner's own checkout, the paths whose contents git, an editor or a coding agent runs later are read-only.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmdirSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Logger } from 'pino';
import { readUntrustedFile } from '../core/untrusted-file.ts';
import { isWithin } from './paths.ts';

/** A path can be made read-only only if it exists. Git ignores an empty folder, so one stands in for each of these. */
const RESERVED_FOLDERS = ['.claude', '.codex', '.gemini', '.opencode', '.vscode'];
const PROTECTED_NAMES = [
  ...RESERVED_FOLDERS,
  ...['.git', '.gitmodules', '.githooks', '.husky', '.idea', '.cursor', '.pi'],
  ...['.envrc', '.mcp.json', 'opencode.json', 'opencode.jsonc', '.pre-commit-config.yaml', 'lefthook.yml'],
];
/** How far down to look for other repositories, as in a folder of projects or one with submodules. */
const SEARCH_DEPTH = 3;
const MAX_SEARCHED_FOLDERS = 5000;
const PATH_SETTING = /^[ \t]*(hookspath|fsmonitor|path)[ \t]*=[ \t]*"?([^"\n;#]+)/gim;
const MAX_CONFIG_BYTES = 1024 * 1024;

export const isProtectedName = (name: string): boolean => PROTECTED_NAMES.includes(name);

const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

function listEntries(folder: string): Array<{ name: string; isFolder: boolean }> {
  try {
    return readdirSync(folder, { withFileTypes: true }).map((it) => ({ name: it.name, isFolder: it.isDirectory() }));
  } catch {
    // The agent runs as the same user, so it cannot list this folder either.
    return [];
  }
}

/** The files among a repository's own that git runs or reads as configuration: through a setting, or a hook's link. */
function filesThatGitRuns(root: string): string[] {
  const [config, hooks] = [join(root, '.git', 'config'), join(root, '.git', 'hooks')];
  const settings = readUntrustedFile(config, MAX_CONFIG_BYTES) ?? '';
  const named = [...settings.matchAll(PATH_SETTING)].map(([, key = '', path = '']) =>
    resolve(key.toLowerCase() === 'path' ? dirname(config) : root, path.trim()),
  );
  const linked = listEntries(hooks).map(({ name }) => join(hooks, name));
  const real = [...named, ...linked].filter(existsSync).map((path) => realpathSync(path));
  return real.filter((path) => isWithin(root, path) && path !== root && !isWithin(join(root, '.git'), path));
}

/** The protected paths that exist in a folder, and in the repositories below it. */
export function protectedPathsIn(checkout: string): string[] {
  const found: string[] = [];
  const queue = [{ folder: checkout, depth: 0 }];
  for (const { folder, depth } of queue) {
    const entries = listEntries(folder);
    const isRepository = entries.some(({ name }) => name === '.git');
    if (isRepository) found.push(...filesThatGitRuns(folder));
    for (const { name, isFolder } of entries) {
      const isSearched = isFolder && depth < SEARCH_DEPTH && name !== 'node_modules' && !name.startsWith('.');
      if ((isRepository || depth === 0) && isProtectedName(name)) found.push(join(folder, name));
      else if (isSearched && queue.length < MAX_SEARCHED_FOLDERS)
        queue.push({ folder: join(folder, name), depth: depth + 1 });
    }
  }
  return found;
}

const isStandIn = (folder: string): boolean => listEntries(folder).every(({ name }) => name === '.gitignore');

/** For each protected name in a folder, a value that changes if it is replaced or, for a file, edited. */
export function fingerprintProtected(checkout: string): Map<string, string> {
  const present = listEntries(checkout).filter(
    ({ name, isFolder }) => isProtectedName(name) && !(isFolder && isStandIn(join(checkout, name))),
  );
  return new Map(
    present.map(({ name, isFolder }) => {
      const stats = lstatSync(join(checkout, name), { throwIfNoEntry: false });
      return [name, `${stats?.ino} ${isFolder || stats?.ctimeMs}`];
    }),
  );
}

/** How many open sandboxes rely on each folder that this process has made. Removing one would unprotect it in all. */
const users = new Map<string, number>();

/**
 * Creates the missing folders, and the missing `files` that a runtime would write in such a folder, given with their
 * texts. Returns a function that removes them again, unless the owner has filled the folders.
 */
export function reserveFolders(checkout: string, log: Logger, files: Record<string, string> = {}): () => void {
  const paths = [...RESERVED_FOLDERS.map((name) => join(checkout, name)), ...Object.keys(files)];
  const reserved = paths.filter((it) => users.has(it) || !exists(it));
  const ignoreFailure = (change: () => void): void => {
    try {
      change();
    } catch (err) {
      log.debug({ err }, 'Cannot create or remove a reserved folder. The checkout may be read-only.');
    }
  };
  for (const path of reserved) {
    const text = files[path];
    ignoreFailure(() => {
      if (text === undefined) mkdirSync(path, { recursive: true });
      else if (lstatSync(dirname(path)).isDirectory()) writeFileSync(path, text, { flag: 'wx' });
    });
    users.set(path, (users.get(path) ?? 0) + 1);
  }
  return () => {
    for (const path of reserved.toReversed()) {
      const left = (users.get(path) ?? 1) - 1;
      if (left > 0) users.set(path, left);
      else if (users.delete(path)) ignoreFailure(() => (path in files ? unlinkSync(path) : rmdirSync(path)));
    }
  };
}
