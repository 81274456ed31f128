// What a backup takes from a home. The rest is logs, locks, downloads and what can be made again.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { isMap } from 'yaml';
import { z } from 'zod';
import { readText } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { jsonOf } from '../../protocol/event.ts';
import { parseYaml } from '../../protocol/yaml.ts';

export interface HomeFile {
  /** Within the home. */
  path: string;
  text: string;
}

export const SETTINGS = 'config.yaml';
export const WORKSPACE = 'workspace.json';

/** The host's part must be in one home only, or its agents would run twice. */
const parts = {
  workspace: [WORKSPACE, SETTINGS, 'keys/relay.key', 'keys/identity.key'],
  host: ['keys/host.key', 'pairing.json', 'agents', 'prepared', 'chats', 'outbox', 'rules', 'usage', 'remembers'],
};
export const SAVED = Object.values(parts).flat();

/** Undefined for a path that no backup has, such as one that leads out of the home. */
export function partOf(path: string): keyof typeof parts | undefined {
  if (path.split('/').some((name) => name === '' || name.startsWith('.'))) return undefined;
  const has = (names: string[]): boolean => names.some((name) => `${path}/`.startsWith(`${name}/`));
  return (['workspace', 'host'] as const).find((part) => has(parts[part]));
}

function filesAt(home: Home, path: string): HomeFile[] {
  if (!partOf(path) || path.endsWith('.tmp')) return [];
  try {
    if (!statSync(home.path(path)).isDirectory()) return [{ path, text: readText(home.path(path)) }];
    return readdirSync(home.path(path)).flatMap((name) => filesAt(home, `${path}/${name}`));
  } catch (error) {
    // A running host removes files too.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw error;
  }
}

const nameOf = (key: unknown): string => String(key).toLowerCase().replaceAll('-', '_');

/** Takes settings out of a config.yaml. Empty if none is left. */
function without(text: string, names: string[]): string {
  const document = parseYaml(text);
  const { contents } = document;
  if (!isMap(contents)) return '';
  contents.items = contents.items.filter(({ key }) => !names.includes(nameOf(key)));
  return contents.items.length > 0 ? document.toString() : '';
}

/** The `database` setting stays behind: it may hold a password, and a restore is never into that database. */
export const readHomeFiles = (home: Home): HomeFile[] =>
  SAVED.flatMap((path) => filesAt(home, path)).map(({ path, text }) => ({
    path,
    text: path === SETTINGS ? without(text, ['database']) : text,
  }));

/** The home's own config.yaml, with what only the backup's sets. */
export function mergeSettings(home: Home, saved: string): string {
  if (!existsSync(home.path(SETTINGS))) return saved;
  const own = parseYaml(readText(home.path(SETTINGS)));
  const added = without(saved, Object.keys(own.toJS() || {}).map(nameOf));
  if (!isMap(own.contents)) return added;
  for (const [name, value] of Object.entries(parseYaml(added).toJS() || {})) own.set(name, value);
  return own.toString();
}

export interface HeldKey {
  type: 'workspace' | 'identity' | 'host' | 'agent' | 'chat';
  /** An agent's or a chat's. */
  name: string | null;
}

const keyTypes: Array<[RegExp, HeldKey['type']]> = [
  [/^keys\/relay/, 'workspace'],
  [/^keys\/identity/, 'identity'],
  [/^keys\/host/, 'host'],
  [/^(agents|prepared)\//, 'agent'],
  [/^chats\//, 'chat'],
];

const named = jsonOf(z.object({ name: z.string().optional(), spec: z.object({ name: z.string() }).optional() }));

export const keysIn = (files: HomeFile[]): HeldKey[] =>
  files.flatMap(({ path, text }) => {
    const [, type] = keyTypes.find(([pattern]) => pattern.test(path)) ?? [];
    const holder = named.safeParse(text).data;
    return type ? [{ type, name: holder?.name ?? holder?.spec?.name ?? null }] : [];
  });
