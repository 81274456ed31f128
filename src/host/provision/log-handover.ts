// Logs are stored under an agent's name, and a name can pass to another agent.
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errorLogPath, rotatedPath, transcriptsDir } from '../../home/agent-logs.ts';
import type { Home } from '../../home/home.ts';

const logLocations: Array<(home: Home, name: string) => string> = [
  errorLogPath,
  (home, name) => rotatedPath(errorLogPath(home, name)),
  transcriptsDir,
];

function moveIfThere(from: string, to: string): void {
  if (!existsSync(from)) return;
  mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
  renameSync(from, to);
}

/** Moves the logs that a name's previous holder left to `logs/removed/`. */
export function archiveLogs(home: Home, name: string): void {
  const archive = home.path('logs', 'removed', `${name}-${new Date().toISOString().replaceAll(':', '')}`);
  for (const path of logLocations.map((locate) => locate(home, name))) moveIfThere(path, join(archive, basename(path)));
}

/** Call `archiveLogs` for the new name first. */
export function renameLogs(home: Home, from: string, to: string): void {
  for (const locate of logLocations) moveIfThere(locate(home, from), locate(home, to));
}
