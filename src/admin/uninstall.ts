// `wilco uninstall`: removes everything that Wilco has put outside its home and, with `--purge`, the home too.

import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import type { Home } from '../home/home.ts';
import type { ProcessName } from '../home/lock.ts';
import { removeAgentFolder } from '../host/sandbox/removal.ts';
import { harnessNames } from '../protocol/terminal-chats.ts';
import { stopAll } from './keeper/down.ts';
import { hasProjectSettings, type Installation } from './setup/inspect.ts';
import { setUpHarness } from './setup/setup.ts';
import { removeSystemService } from './system-service.ts';

export interface UninstallResult {
  /** The name of the service, if there was one. */
  service: string | null;
  ended: ProcessName[];
  /** The harness settings files that Wilco's items were removed from. */
  settings: string[];
  purged: boolean;
  warnings: string[];
}

/** The names that Wilco creates in its home. `WILCO_HOME` may hold other files too, so only these are deleted. */
const WILCO_FILE_NAMES = new RegExp(
  `^(${[
    'adapters|agents|bin|chats|external|files|keys|logs|outbox|prepared|remembers|rules|run|sessions|usage',
    '(chats|rules)\\.before-\\d+',
    'config\\.yaml|first-run|pairing\\.json|workspace\\.json|wilco\\.db(-wal|-shm|\\.before-\\d+)?',
  ].join('|')})$`,
);

/** Sandboxed agents write in these. */
const AGENTS_FOLDERS = ['sandboxes', 'logins'];

function removeFromHarnesses(installation: Installation, dryRun: boolean): string[] {
  const results = harnessNames.flatMap((harness) => {
    const levels = hasProjectSettings(harness, installation) ? [false, true] : [false];
    return levels.map((project) => setUpHarness(harness, installation, { project, remove: true, dryRun }));
  });
  return results.flatMap(({ files }) => files.filter(({ removed }) => removed.length > 0).map(({ path }) => path));
}

/** Returns a warning if any files are left. */
async function purge(home: Home): Promise<string[]> {
  for (const name of AGENTS_FOLDERS) await removeAgentFolder(home.path(name));
  for (const name of readdirSync(home.dir))
    if (WILCO_FILE_NAMES.test(name)) rmSync(home.path(name), { recursive: true });
  const left = readdirSync(home.dir);
  if (left.length > 0)
    return [`${home.dir} was not deleted, because it has files that Wilco did not create: ${left.join(', ')}.`];
  rmdirSync(home.dir);
  return [];
}

export async function uninstall(installation: Installation, options: { purge: boolean }): Promise<UninstallResult> {
  const { home } = installation;
  // Do a dry run first, so that an unreadable file fails before anything is changed.
  removeFromHarnesses(installation, true);
  const { name, removed, warnings } = await removeSystemService(home);
  const ended = await stopAll(home, false);
  const settings = removeFromHarnesses(installation, false);
  const purged = options.purge && existsSync(home.path('workspace.json'));
  if (purged) warnings.push(...(await purge(home)));
  else if (options.purge) warnings.push(`${home.dir} holds no workspace, so nothing in it was deleted.`);
  return { service: removed ? name : null, ended, settings, purged, warnings };
}
