// In the owner's own checkout, the paths whose contents git, an editor or a coding agent runs later are read-only.
import {
  accessSync,
  constants,
  type Dirent,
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
import { WilcoError } from '../../protocol/errors.ts';
import { readUntrustedFile } from '../core/untrusted-file.ts';
import { quote } from '../runtimes/process/shell.ts';
import { isWithin } from './paths.ts';

/** A path can be made read-only only if it exists. Git ignores an empty folder, so one stands in for each of these. */
const RESERVED_FOLDERS = ['.claude', '.codex', '.gemini', '.opencode', '.vscode'];
const PROTECTED_NAMES = [
  ...RESERVED_FOLDERS,
  ...['.git', '.gitmodules', '.worktreeinclude', '.githooks', '.husky', '.idea', '.cursor', '.pi'],
  ...['.envrc', '.mcp.json', 'opencode.json', 'opencode.jsonc', '.pre-commit-config.yaml', 'lefthook.yml'],
];
/** How far down to look for other repositories, as in a folder of projects or one with submodules. */
const SEARCH_DEPTH = 3;
/** A search that stopped early would let an agent hide a repository behind folders of its own. */
const MAX_SEARCHED_FOLDERS = 50_000;
const PATH_SETTING = /^[ \t]*(hookspath|fsmonitor|path)[ \t]*=[ \t]*"?([^"\n;#]+)/gim;
const MAX_CONFIG_BYTES = 1024 * 1024;

export const isProtectedName = (name: string): boolean => PROTECTED_NAMES.includes(name);

const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

const isDenied = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === 'EACCES';

/** Null if the folder's permissions hide what is in it. An agent can take them away, and later give them back. */
function listEntries(folder: string): Dirent[] | null {
  try {
    accessSync(folder, constants.X_OK);
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    return isDenied(error) ? null : [];
  }
}

/** The real path, or else that of the folder whose permissions hide it. Empty if it is missing. */
function realPathOrClosedFolder(path: string): string[] {
  try {
    return [realpathSync(path)];
  } catch (error) {
    return isDenied(error) ? realPathOrClosedFolder(dirname((error as NodeJS.ErrnoException).path ?? path)) : [];
  }
}

/** The files among a repository's own that git runs or reads as configuration: through a setting, or a hook's link. */
function filesThatGitRuns(root: string): string[] {
  const [config, hooks] = [join(root, '.git', 'config'), join(root, '.git', 'hooks')];
  const settings = readUntrustedFile(config, MAX_CONFIG_BYTES) ?? '';
  const named = [...settings.matchAll(PATH_SETTING)].map(([, key = '', path = '']) =>
    resolve(key.toLowerCase() === 'path' ? dirname(config) : root, path.trim()),
  );
  const linked = (listEntries(hooks) ?? []).map(({ name }) => join(hooks, name));
  const real = [...named, ...linked].flatMap(realPathOrClosedFolder);
  return real.filter((path) => isWithin(root, path) && path !== root && !isWithin(join(root, '.git'), path));
}

function refuse(problem: string, fix: string): never {
  throw new WilcoError('user_error', `${problem}, so the sandbox cannot find the files to keep read-only. ${fix}`);
}

/** The protected paths that exist in a folder, and in the repositories below it. A closed folder is protected whole. */
export function protectedPathsIn(checkout: string, maxFolders = MAX_SEARCHED_FOLDERS): string[] {
  const found: string[] = [];
  const queue = [{ folder: checkout, depth: 0 }];
  for (const { folder, depth } of queue) {
    const entries = listEntries(folder);
    if (!entries) {
      if (depth === 0) refuse(`${checkout} cannot be listed`, `Run \`chmod u+rx ${quote(checkout)}\`.`);
      found.push(folder);
      continue;
    }
    const isRepository = entries.some(({ name }) => name === '.git');
    if (isRepository) found.push(...filesThatGitRuns(folder));
    for (const entry of entries) {
      const { name } = entry;
      const isSearched = entry.isDirectory() && depth < SEARCH_DEPTH && name !== 'node_modules' && name[0] !== '.';
      if ((isRepository || depth === 0) && isProtectedName(name)) found.push(join(folder, name));
      else if (isSearched) queue.push({ folder: join(folder, name), depth: depth + 1 });
    }
    if (queue.length > maxFolders)
      refuse(`${checkout} has more than ${maxFolders} folders near its top`, 'Choose a part of it, or use --worktree.');
  }
  return found;
}

/** Empty for a path that is missing, and for a folder that only stands in for one. */
function fingerprintOf(path: string): string {
  try {
    const stats = lstatSync(path);
    if (!stats.isDirectory()) return `${stats.ino} ${stats.ctimeMs}`;
    return listEntries(path)?.every(({ name }) => name === '.gitignore') ? '' : `${stats.ino}`;
  } catch (error) {
    return isDenied(error) ? 'hidden' : '';
  }
}

/** For each protected name in a folder, a value that changes if it is replaced or, for a file, edited. */
export const fingerprintProtected = (checkout: string): Map<string, string> =>
  new Map(PROTECTED_NAMES.map((name) => [name, fingerprintOf(join(checkout, name))] as const).filter(([, it]) => it));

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
