// `wilco service`: makes systemd or launchd start `wilco up` at login, and restart it if the keeper dies.
import { existsSync, rmSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { writePrivate } from '../home/files.ts';
import { Home } from '../home/home.ts';
import { findLockHolder, processNames } from '../home/lock.ts';
import { readSettings } from '../home/settings.ts';
import { WilcoError } from '../protocol/errors.ts';
import { digest } from '../protocol/event.ts';
import { logPath } from './logs.ts';
import { launchd, type ServiceManager, systemd } from './system-service-files.ts';

export interface InstalledService {
  name: string;
  path: string;
}

const getServiceManager = (): ServiceManager =>
  process.platform === 'darwin'
    ? launchd(homedir(), userInfo().uid)
    : systemd(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'));

/** Each home has a service of its own. */
function serviceOf(home: Home): InstalledService {
  const name = home.dir === new Home('~/.wilco').dir ? 'wilco' : `wilco-${digest(home.dir).slice(0, 8)}`;
  return { name, path: getServiceManager().path(name) };
}

/** Runs the commands in order. Returns the first failure, with the service manager's own error text, or null. */
async function runCommands(commands: string[][]): Promise<string | null> {
  for (const [program = '', ...args] of commands) {
    const { failed, stderr, shortMessage } = await execa(program, args, { reject: false });
    if (failed) return `\`${[program, ...args].join(' ')}\` failed: ${stderr?.trim() || shortMessage}`;
  }
  return null;
}

/**
 * A system service starts with almost no environment. Pass on this shell's PATH and settings, but never an identity.
 */
function environmentFor(home: Home): Record<string, string> {
  const isInherited = (name: string): boolean => /^(PATH|LANG|WILCO_(?!PRIVATE_KEY|AUTH_TAG|RELAY_URL).+)$/.test(name);
  const inherited = Object.entries(process.env).filter(
    (pair): pair is [string, string] => isInherited(pair[0]) && Boolean(pair[1]),
  );
  const { database } = readSettings(home);
  return {
    ...Object.fromEntries(inherited),
    WILCO_HOME: home.dir,
    ...(process.env.WILCO_DATABASE && { WILCO_DATABASE: database }),
  };
}

export async function installSystemService(home: Home, bin: string[]): Promise<InstalledService & { advice: string }> {
  home.workspace();
  const env = environmentFor(home);
  const service = serviceOf(home);
  const { name, path } = service;
  if (existsSync(path)) await removeSystemService(home);
  const running = processNames.find((processName) => findLockHolder(home, processName));
  if (running)
    throw new WilcoError(
      'conflict',
      `A ${running} is running in ${home.dir}. Run \`wilco down\` to stop it, then install again.`,
    );

  const { text, install, advice } = getServiceManager();
  writePrivate(path, text({ name, command: [...bin, 'up'], env, log: logPath(home, 'keeper') }));
  const failure = await runCommands(install(name));
  if (failure === null) return { ...service, advice };
  rmSync(path);
  throw new WilcoError(
    'error',
    `${failure}. Nothing is installed. Without a service manager, use \`wilco up --detach\`.`,
  );
}

/** Removes the service file even if the service manager cannot be reached. That failure becomes a warning. */
export async function removeSystemService(
  home: Home,
): Promise<InstalledService & { removed: boolean; warnings: string[] }> {
  const service = serviceOf(home);
  if (!existsSync(service.path)) return { ...service, removed: false, warnings: [] };
  const failure = await runCommands(getServiceManager().remove(service.name));
  rmSync(service.path);
  return {
    ...service,
    removed: true,
    warnings: failure === null ? [] : [`${failure}. If Wilco is still running, run \`wilco down\` to stop it.`],
  };
}
