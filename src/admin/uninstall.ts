// `wilco uninstall`: takes out of this machine all that Wilco has put outside its home, and on request the home too.
import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import type { Home } from '../home/home.ts';
import type { PartName } from '../home/lock.ts';
import { harnessNames } from '../protocol/terminal-chats.ts';
import { endAll } from './keeper/down.ts';
import { removeService } from './service.ts';
import { hasProject, type Place } from './setup/inspect.ts';
import { setUp } from './setup/setup.ts';

export interface Uninstalled {
  /** The name of the service, if there was one. */
  service: string | null;
  ended: PartName[];
  /** The harnesses' files that held entries. */
  settings: string[];
  purged: boolean;
  warnings: string[];
}

/** `WILCO_HOME` may be a folder that holds other things, so it is never removed wholesale. */
const OWN = new RegExp(
  `^(${[
    'adapters|agents|bin|chats|files|keys|logs|outbox|prepared|remembers|rules|run|sessions|usage',
    'config\\.yaml|first-run|pairing\\.json|workspace\\.json|wilco\\.db(-wal|-shm|\\.before-\\d+)?',
  ].join('|')})$`,
);

function removeEntries(place: Place, dryRun: boolean): string[] {
  const results = harnessNames.flatMap((harness) => {
    const levels = hasProject(harness, place) ? [false, true] : [false];
    return levels.map((project) => setUp(harness, place, { project, remove: true, dryRun }));
  });
  return results.flatMap(({ files }) => files.filter(({ removed }) => removed.length > 0).map(({ path }) => path));
}

/** Gives a warning if something is left. */
function purge(home: Home): string[] {
  for (const name of readdirSync(home.dir)) if (OWN.test(name)) rmSync(home.path(name), { recursive: true });
  const left = readdirSync(home.dir);
  if (left.length > 0) return [`${home.dir} stays, since Wilco did not make these: ${left.join(', ')}.`];
  rmdirSync(home.dir);
  return [];
}

export async function uninstall(place: Place, options: { purge: boolean }): Promise<Uninstalled> {
  const { home } = place;
  // A file that cannot be read is met before anything is changed.
  removeEntries(place, true);
  const { name, removed, warnings } = await removeService(home);
  const ended = await endAll(home, false);
  const settings = removeEntries(place, false);
  const purged = options.purge && existsSync(home.path('workspace.json'));
  if (purged) warnings.push(...purge(home));
  else if (options.purge) warnings.push(`${home.dir} holds no workspace, so nothing in it is deleted.`);
  return { service: removed ? name : null, ended, settings, purged, warnings };
}
