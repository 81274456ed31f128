// The files of a home that go into a backup. The rest are logs, locks, downloads and files that can be recreated.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { isMap } from 'yaml';
import { z } from 'zod';
import { listFolder, readText } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { jsonOf } from '../../protocol/event.ts';
import { parseYaml } from '../../protocol/yaml.ts';

export interface HomeFile {
  /** Relative to the home. */
  path: string;
  text: string;
}

export const SETTINGS_FILE = 'config.yaml';
export const WORKSPACE_FILE = 'workspace.json';

/** The host's files must exist in one home only. Otherwise its agents would run twice. */
const fileGroups = {
  workspace: [WORKSPACE_FILE, SETTINGS_FILE, 'keys/relay.key', 'keys/identity.key', 'keys/identity.next.json'],
  host: [
    'keys/host.key',
    'keys/next-host.key',
    'keys/first-host.key',
    'pairing.json',
    'agents',
    'prepared',
    'chats',
    'outbox',
    'rules',
    'usage',
    'remembers',
    'external',
  ],
};
export const BACKED_UP_PATHS = Object.values(fileGroups).flat();

/** A key that a login has set aside. */
const isEarlierKey = (path: string): boolean => /^keys\/earlier-\w+\.key$/.test(path);

/** Returns undefined for a path that is never backed up, such as a path that leads out of the home. */
export function fileGroupOf(path: string): keyof typeof fileGroups | undefined {
  if (path.split('/').some((name) => name === '' || name.startsWith('.'))) return undefined;
  if (isEarlierKey(path)) return 'workspace';
  const has = (names: string[]): boolean => names.some((name) => `${path}/`.startsWith(`${name}/`));
  return (['workspace', 'host'] as const).find((group) => has(fileGroups[group]));
}

function readFilesAt(home: Home, path: string): HomeFile[] {
  if (!fileGroupOf(path) || path.endsWith('.tmp')) return [];
  try {
    if (!statSync(home.path(path)).isDirectory()) return [{ path, text: readText(home.path(path)) }];
    return readdirSync(home.path(path)).flatMap((name) => readFilesAt(home, `${path}/${name}`));
  } catch (error) {
    // A running host may delete a file during the backup.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw error;
  }
}

const normalizeSettingName = (key: unknown): string => String(key).toLowerCase().replaceAll('-', '_');

/** Removes settings from the text of a config.yaml. Returns an empty string if no setting is left. */
function removeSettings(text: string, names: string[]): string {
  const document = parseYaml(text);
  const { contents } = document;
  if (!isMap(contents)) return '';
  contents.items = contents.items.filter(({ key }) => !names.includes(normalizeSettingName(key)));
  return contents.items.length > 0 ? document.toString() : '';
}

const listEarlierKeys = (home: Home): string[] =>
  listFolder(home.path('keys'))
    .map((name) => `keys/${name}`)
    .filter(isEarlierKey);

/** Leaves out the `database` setting: it may contain a password, and a restore never goes into that database. */
export const readHomeFiles = (home: Home): HomeFile[] =>
  [...BACKED_UP_PATHS, ...listEarlierKeys(home)]
    .flatMap((path) => readFilesAt(home, path))
    .map(({ path, text }) => ({
      path,
      text: path === SETTINGS_FILE ? removeSettings(text, ['database']) : text,
    }));

/** Returns the home's own config.yaml, plus the settings that only the backup has. */
export function mergeSettings(home: Home, saved: string): string {
  if (!existsSync(home.path(SETTINGS_FILE))) return saved;
  const own = parseYaml(readText(home.path(SETTINGS_FILE)));
  const added = removeSettings(saved, Object.keys(own.toJS() || {}).map(normalizeSettingName));
  if (!isMap(own.contents)) return added;
  for (const [name, value] of Object.entries(parseYaml(added).toJS() || {})) own.set(name, value);
  return own.toString();
}

export interface BackupKey {
  type: 'workspace' | 'identity' | 'host' | 'agent' | 'chat';
  /** The name of the agent or chat. Null for other types. */
  name: string | null;
}

const keyTypes: Array<[RegExp, BackupKey['type']]> = [
  [/^keys\/relay/, 'workspace'],
  [/^keys\/identity\.key/, 'identity'],
  [/^keys\/host/, 'host'],
  [/^(agents|prepared)\//, 'agent'],
  [/^chats\//, 'chat'],
];

const keyHolderSchema = jsonOf(
  z.object({ name: z.string().optional(), spec: z.object({ name: z.string() }).optional() }),
);

export const listBackupKeys = (files: HomeFile[]): BackupKey[] =>
  files.flatMap(({ path, text }) => {
    const [, type] = keyTypes.find(([pattern]) => pattern.test(path)) ?? [];
    const holder = keyHolderSchema.safeParse(text).data;
    return type ? [{ type, name: holder?.name ?? holder?.spec?.name ?? null }] : [];
  });
