// The login that a runtime's sandboxed agents share. They write its folder, to refresh it, so the host follows no link there.
import { existsSync, lstatSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { PresetName } from '../../home/agents.ts';
import { readText, writePrivate } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { jsonOf } from '../../protocol/event.ts';
import { readUntrustedFile } from '../core/untrusted-file.ts';
import { parseSettings, readSettingsText, type Table } from '../runtimes/settings-files.ts';
import { sandboxedRuntimes } from './runtimes/index.ts';

const MAX_LOGIN_BYTES = 2 ** 20;

export const loginFolder = (home: Home, runtime: PresetName): string => home.path('logins', runtime);

/** Beside the folder, where no agent can change it. */
const settingsPath = (home: Home, runtime: PresetName, name: string): string => `${loginFolder(home, runtime)}-${name}`;

const isFile = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** The names of the files that the login has now. */
export const listLoginFiles = (home: Home, runtime: PresetName): string[] =>
  sandboxedRuntimes[runtime].login.files.filter((name) => isFile(join(loginFolder(home, runtime), name)));

export function readLoginSettings(home: Home, runtime: PresetName): Table {
  const { settings } = sandboxedRuntimes[runtime].login;
  return settings ? parseSettings(settings, readSettingsText(settingsPath(home, runtime, settings))) : {};
}

const parseEntries = (text = ''): Table => jsonOf(z.looseObject({})).safeParse(text).data ?? {};

/** Moves a new login from the scratch folder that it was made in. Returns whether there was one. */
export function saveLogin(home: Home, runtime: PresetName, scratch: string): boolean {
  const { files, writtenIn, isByProvider, settings } = sandboxedRuntimes[runtime].login;
  const [from, to] = [join(scratch, writtenIn), loginFolder(home, runtime)];
  const hasLogin = (path: string): boolean =>
    isFile(path) && (!isByProvider || Object.keys(parseEntries(readText(path))).length > 0);
  const made = files.filter((name) => hasLogin(join(from, name)));
  if (made.length === 0) return false;
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const name of made) {
    const [source, target] = [join(from, name), join(to, name)];
    if (isByProvider)
      writePrivate(
        source,
        JSON.stringify({
          ...parseEntries(readUntrustedFile(target, MAX_LOGIN_BYTES)),
          ...parseEntries(readText(source)),
        }),
      );
    // A rename replaces a file or a link, but not a folder. That is moved out of the agents' reach, and deleted there.
    if (lstatSync(target, { throwIfNoEntry: false })?.isDirectory()) renameSync(target, `${source}.replaced`);
    renameSync(source, target);
  }
  if (settings && existsSync(join(from, settings)))
    renameSync(join(from, settings), settingsPath(home, runtime, settings));
  return true;
}
