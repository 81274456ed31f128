// Reports which of Wilco's items are in each harness's settings. It changes nothing.
import { existsSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { Home } from '../../home/home.ts';
import { messageOf } from '../../protocol/errors.ts';
import { type Harness, harnessNames, harnessTitles } from '../../protocol/terminal-chats.ts';
import { openSettings } from './files.ts';
import { harnessLayouts, type SettingsFile } from './harnesses.ts';
import type { SetupItemState, WilcoCommand } from './items.ts';

/** The Wilco that the harnesses should start, and the folder and environment that decide which settings files apply. */
export interface Installation {
  home: Home;
  bin: WilcoCommand['bin'];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

export type SettingsLevel = 'user' | 'project';

/** The lists hold item names, such as `Stop hook` and `MCP server`. */
export interface FileReport extends Record<SetupItemState, string[]> {
  path: string;
  /** Why the file cannot be read, such as `line 3: comma expected`. The lists are then empty. */
  unreadable: string | null;
}

export interface LevelReport {
  /** `absent`: none of Wilco's items are present. `incomplete`: some are missing or stale. */
  state: 'current' | 'incomplete' | 'absent' | 'unreadable';
  files: FileReport[];
  /** The command that brings this level up to date, once every file can be read. */
  fix: string;
}

export interface HarnessReport extends Record<SettingsLevel, LevelReport> {
  harness: Harness;
  title: string;
  /** Whether the harness is on PATH or has a settings folder. */
  installed: boolean;
}

/** The root of the Git work tree that contains `dir`, if any. */
function findWorkTree(dir: string): string | undefined {
  if (existsSync(join(dir, '.git'))) return dir;
  return dirname(dir) === dir ? undefined : findWorkTree(dirname(dir));
}

export function listSettingsFiles(harness: Harness, level: SettingsLevel, installation: Installation): SettingsFile[] {
  const { home, bin, cwd = process.cwd(), env = process.env } = installation;
  const root = level === 'project' ? (findWorkTree(cwd) ?? cwd) : undefined;
  // Use the CommonJS build of the bin, which starts faster.
  const fastBin = bin.map((arg) => arg.replace(/\/wilco\.js$/, '/wilco.cjs'));
  return harnessLayouts[harness]
    .files({ bin: fastBin, home: home.dir, harness }, env, root)
    .map((file) => ({ ...file, path: resolve(cwd, file.path) }));
}

/** False in the user's home folder, where the project's settings file would be the user's own. */
export const hasProjectSettings = (harness: Harness, installation: Installation): boolean =>
  listSettingsFiles(harness, 'project', installation)[0]?.path !==
  listSettingsFiles(harness, 'user', installation)[0]?.path;

function inspectFile({ path, items }: SettingsFile): FileReport {
  const report: FileReport = { path, current: [], stale: [], missing: [], unreadable: null };
  try {
    const { document } = openSettings(path);
    for (const item of items) report[item.stateIn(document)].push(item.name);
    return report;
  } catch (error) {
    return { ...report, unreadable: messageOf(error) };
  }
}

function stateOf(files: FileReport[]): LevelReport['state'] {
  const has = (state: SetupItemState): boolean => files.some((file) => file[state].length > 0);
  if (files.some(({ unreadable }) => unreadable !== null)) return 'unreadable';
  if (!has('current') && !has('stale')) return 'absent';
  return has('stale') || has('missing') ? 'incomplete' : 'current';
}

function inspectLevel(harness: Harness, level: SettingsLevel, installation: Installation): LevelReport {
  const files =
    level === 'user' || hasProjectSettings(harness, installation)
      ? listSettingsFiles(harness, level, installation).map(inspectFile)
      : [];
  return { state: stateOf(files), files, fix: `wilco setup ${harness}${level === 'project' ? ' --project' : ''}` };
}

export function inspectHarnesses(installation: Installation): HarnessReport[] {
  const { env = process.env } = installation;
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return harnessNames.map((harness) => ({
    harness,
    title: harnessTitles[harness],
    installed: [harnessLayouts[harness].folder(env), ...folders.map((folder) => join(folder, harness))].some(
      existsSync,
    ),
    user: inspectLevel(harness, 'user', installation),
    project: inspectLevel(harness, 'project', installation),
  }));
}
