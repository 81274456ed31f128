// Which of Wilco's entries each harness's settings hold. It changes nothing.
import { existsSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { Home } from '../../home/home.ts';
import { messageOf } from '../../protocol/errors.ts';
import { type Harness, harnessNames, harnessTitles } from '../../protocol/terminal-chats.ts';
import type { EntryState, Program } from './entries.ts';
import { openSettings } from './files.ts';
import { harnesses, type SettingsFile } from './harnesses.ts';

/** The Wilco that entries should start, and the shell whose settings are meant. */
export interface Place {
  home: Home;
  bin: Program['bin'];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

export type Level = 'user' | 'project';

/** The lists name entries, such as `Stop hook` and `MCP server`. */
export interface FileReport extends Record<EntryState, string[]> {
  path: string;
  /** Why it cannot be read, such as `line 3: comma expected`. The lists are then empty. */
  unreadable: string | null;
}

export interface LevelReport {
  /** `absent`: none of Wilco's entries. `incomplete`: some are missing or stale. */
  state: 'current' | 'incomplete' | 'absent' | 'unreadable';
  files: FileReport[];
  /** The command that makes it current, once every file can be read. */
  fix: string;
}

export interface HarnessReport extends Record<Level, LevelReport> {
  harness: Harness;
  title: string;
  /** Its program is on PATH, or it has a folder of settings. */
  installed: boolean;
}

/** The top of the work tree that `dir` is in, if it is in one. */
function workTreeOf(dir: string): string | undefined {
  if (existsSync(join(dir, '.git'))) return dir;
  return dirname(dir) === dir ? undefined : workTreeOf(dirname(dir));
}

export function filesOf(harness: Harness, level: Level, place: Place): SettingsFile[] {
  const { home, bin, cwd = process.cwd(), env = process.env } = place;
  const root = level === 'project' ? (workTreeOf(cwd) ?? cwd) : undefined;
  // Of the bin's two builds, the one that starts sooner.
  const quick = bin.map((part) => part.replace(/\/wilco\.js$/, '/wilco.cjs'));
  return harnesses[harness]
    .files({ bin: quick, home: home.dir, harness }, env, root)
    .map((file) => ({ ...file, path: resolve(cwd, file.path) }));
}

/** In the user's home folder, the project's settings would be the user's own. */
export const hasProject = (harness: Harness, place: Place): boolean =>
  filesOf(harness, 'project', place)[0]?.path !== filesOf(harness, 'user', place)[0]?.path;

function inspectFile({ path, entries }: SettingsFile): FileReport {
  const report: FileReport = { path, current: [], stale: [], missing: [], unreadable: null };
  try {
    const { document } = openSettings(path);
    for (const entry of entries) report[entry.stateIn(document)].push(entry.name);
    return report;
  } catch (error) {
    return { ...report, unreadable: messageOf(error) };
  }
}

function stateOf(files: FileReport[]): LevelReport['state'] {
  const has = (state: EntryState): boolean => files.some((file) => file[state].length > 0);
  if (files.some(({ unreadable }) => unreadable !== null)) return 'unreadable';
  if (!has('current') && !has('stale')) return 'absent';
  return has('stale') || has('missing') ? 'incomplete' : 'current';
}

function inspectLevel(harness: Harness, level: Level, place: Place): LevelReport {
  const files = level === 'user' || hasProject(harness, place) ? filesOf(harness, level, place).map(inspectFile) : [];
  return { state: stateOf(files), files, fix: `wilco setup ${harness}${level === 'project' ? ' --project' : ''}` };
}

export function inspectHarnesses(place: Place): HarnessReport[] {
  const { env = process.env } = place;
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return harnessNames.map((harness) => ({
    harness,
    title: harnessTitles[harness],
    installed: [harnesses[harness].folder(env), ...folders.map((folder) => join(folder, harness))].some(existsSync),
    user: inspectLevel(harness, 'user', place),
    project: inspectLevel(harness, 'project', place),
  }));
}
