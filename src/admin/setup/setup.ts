// `wilco setup`: adds Wilco's hooks and MCP server to a harness's settings, or removes them.

import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { type Harness, harnessTitles } from '../../protocol/terminal-chats.ts';
import { UnreadableSettingsError } from './document.ts';
import { type OpenedSettings, openSettings, saveSettings } from './files.ts';
import { harnessLayouts, type SettingsFile } from './harnesses.ts';
import { hasProjectSettings, type Installation, listSettingsFiles } from './inspect.ts';

export interface SetupOptions {
  project?: boolean;
  dryRun?: boolean;
  remove?: boolean;
}

/** The lists hold item names. */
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
  /** The steps that the user still has to take. */
  next: string[];
}

const hasChanges = ({ added, updated, removed }: FileChange): boolean =>
  added.length + updated.length + removed.length > 0;

function editFile({ path, items }: SettingsFile, remove: boolean): { change: FileChange; opened: OpenedSettings } {
  const change: FileChange = { path, added: [], updated: [], removed: [] };
  try {
    const opened = openSettings(path);
    for (const item of items) {
      const state = item.stateIn(opened.document);
      if (state === (remove ? 'missing' : 'current')) continue;
      item[remove ? 'remove' : 'write'](opened.document);
      change[remove ? 'removed' : state === 'stale' ? 'updated' : 'added'].push(item.name);
    }
    return { change, opened };
  } catch (cause) {
    if (!(cause instanceof UnreadableSettingsError || (cause instanceof Error && 'syscall' in cause))) throw cause;
    const fix = 'Nothing was changed. Fix the file, and run this again.';
    throw new WilcoError('user_error', `${path} cannot be read: ${cause.message}. ${fix}`, { cause });
  }
}

function saveFile(path: string, opened: OpenedSettings): void {
  try {
    saveSettings(path, opened);
  } catch (cause) {
    const fix = 'Make it writable, and run this again.';
    throw new WilcoError('error', `${path} cannot be written: ${messageOf(cause)}. ${fix}`, { cause });
  }
}

function adviceFor(harness: Harness, { project, remove }: SetupOptions): string[] {
  const { next } = harnessLayouts[harness];
  const restart = `Restart any ${harnessTitles[harness]} chat that is open.`;
  const doNotCommit = "These settings contain this machine's paths, so keep them out of your commits.";
  return remove ? [restart] : [restart, ...next, ...(project ? [doNotCommit] : [])];
}

export function setUpHarness(harness: Harness, installation: Installation, options: SetupOptions = {}): SetupResult {
  const { project = false, dryRun = false, remove = false } = options;
  if (project && !hasProjectSettings(harness, installation)) {
    const fix = 'Run this in a repository, or leave out --project.';
    throw new WilcoError('user_error', `This folder holds your user settings, not a project's. ${fix}`);
  }
  // Edit every file before saving any, so that one unreadable file leaves them all unchanged.
  const edits = listSettingsFiles(harness, project ? 'project' : 'user', installation).map((file) =>
    editFile(file, remove),
  );
  const changes = edits.filter(({ change }) => hasChanges(change));
  if (!dryRun) for (const { change, opened } of changes) saveFile(change.path, opened);
  const changed = changes.length > 0;
  const next = changed && !dryRun ? adviceFor(harness, options) : [];
  return { harness, changed, dryRun, files: edits.map(({ change }) => change), next };
}
