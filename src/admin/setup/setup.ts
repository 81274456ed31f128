// `wilco setup`: puts Wilco's entries into a harness's settings, or takes them out.

import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { type Harness, harnessTitles } from '../../protocol/terminal-chats.ts';
import { Unreadable } from './document.ts';
import { type Opened, openSettings, saveSettings } from './files.ts';
import { harnesses, type SettingsFile } from './harnesses.ts';
import { filesOf, hasProject, type Place } from './inspect.ts';

export interface SetupOptions {
  project?: boolean;
  dryRun?: boolean;
  remove?: boolean;
}

/** The lists name entries. */
export interface FileChange {
  path: string;
  added: string[];
  updated: string[];
  removed: string[];
}

export interface SetupResult {
  harness: Harness;
  changed: boolean;
  dryRun: boolean;
  files: FileChange[];
  /** What is left for the user to do. */
  next: string[];
}

const isChange = ({ added, updated, removed }: FileChange): boolean =>
  added.length + updated.length + removed.length > 0;

function edit({ path, entries }: SettingsFile, remove: boolean): { change: FileChange; opened: Opened } {
  const change: FileChange = { path, added: [], updated: [], removed: [] };
  try {
    const opened = openSettings(path);
    for (const entry of entries) {
      const state = entry.stateIn(opened.document);
      if (state === (remove ? 'missing' : 'current')) continue;
      entry[remove ? 'remove' : 'write'](opened.document);
      change[remove ? 'removed' : state === 'stale' ? 'updated' : 'added'].push(entry.name);
    }
    return { change, opened };
  } catch (cause) {
    if (!(cause instanceof Unreadable || (cause instanceof Error && 'syscall' in cause))) throw cause;
    const fix = 'Nothing was changed. Mend the file, and run this again.';
    throw new WilcoError('user_error', `${path} cannot be read: ${cause.message}. ${fix}`, { cause });
  }
}

function save(path: string, opened: Opened): void {
  try {
    saveSettings(path, opened);
  } catch (cause) {
    const fix = 'Make it writable, and run this again.';
    throw new WilcoError('error', `${path} cannot be written: ${messageOf(cause)}. ${fix}`, { cause });
  }
}

function adviceFor(harness: Harness, { project, remove }: SetupOptions): string[] {
  const { next } = harnesses[harness];
  const restart = `Restart any ${harnessTitles[harness]} chat that is open.`;
  const unshared = "The entries hold this machine's paths, so keep them out of your commits.";
  return remove ? [restart] : [restart, ...next, ...(project ? [unshared] : [])];
}

export function setUp(harness: Harness, place: Place, options: SetupOptions = {}): SetupResult {
  const { project = false, dryRun = false, remove = false } = options;
  if (project && !hasProject(harness, place)) {
    const fix = 'Run this in a repository, or leave out --project.';
    throw new WilcoError('user_error', `The settings in this folder are your own, and no project's. ${fix}`);
  }
  // Every file is edited before any is saved, so that a bad one leaves them all as they were.
  const edits = filesOf(harness, project ? 'project' : 'user', place).map((file) => edit(file, remove));
  const changes = edits.filter(({ change }) => isChange(change));
  if (!dryRun) for (const { change, opened } of changes) save(change.path, opened);
  const changed = changes.length > 0;
  const next = changed && !dryRun ? adviceFor(harness, options) : [];
  return { harness, changed, dryRun, files: edits.map(({ change }) => change), next };
}
