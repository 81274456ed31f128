// `wilco hosts pair`: pairs this home as a host, for the first time or again, and starts the host in the background.
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import type { Home } from '../home/home.ts';
import { sendChatCommand } from '../home/host-link.ts';
import { clearHostRefusal } from '../home/host-stops.ts';
import { homeIdentity } from '../home/identity.ts';
import { findLockHolder } from '../home/lock.ts';
import { checkHostAccess, hasAccessEnded, isUnknownKey } from '../host/link/access.ts';
import { isPaired, pairHost } from '../host/link/pair.ts';
import { WilcoError } from '../protocol/errors.ts';
import { Key } from '../protocol/keys.ts';
import { SECOND } from '../protocol/time.ts';
import { joinAsHost } from './join.ts';
import { startDetachedKeeper } from './keeper/detach.ts';
import { stopProcess } from './keeper/down.ts';
import { logPath } from './logs.ts';

/** Longer than the keeper's longest pause before a restart. */
const RESTART_TIMEOUT_MS = 40 * SECOND;

/** Undefined if the home is paired, and the relay accepts its host. An unpaired key is never accepted again. */
async function chooseKeyToPair(home: Home): Promise<Key | undefined> {
  if (!isPaired(home)) return Key.generate();
  try {
    await checkHostAccess(home);
    return undefined;
  } catch (error) {
    if (hasAccessEnded(error)) return Key.generate();
    if (isUnknownKey(error)) return home.key('host');
    throw error;
  }
}

async function createOwnLink(home: Home): Promise<string> {
  if (home.findKey('identity')) return (await new Wilco(new Transport(homeIdentity(home))).call('links.pair', {})).url;
  const fix = 'Get one in the Settings of the web app, or from `wilco invite --host`, and run `wilco hosts pair LINK`.';
  throw new WilcoError('user_error', `${home.dir} has no person's key, so pairing needs a link. ${fix}`);
}

/** Without a link, the host is for the person whose key is in the home. A home that fails to pair stays as it was. */
export async function pairMachine(home: Home, link: string | undefined, name: string | undefined): Promise<void> {
  const workspace = home.findWorkspace();
  if (!workspace) return joinAsHost(home, link ?? (await createOwnLink(home)), name);
  const key = await chooseKeyToPair(home);
  if (!key) {
    const fix = 'If it is not running, run `wilco up --detach`. For a second host, set WILCO_HOME to another folder.';
    throw new WilcoError('conflict', `${home.dir} is already paired as a host of ${workspace.url}. ${fix}`);
  }
  await pairHost(home, link ?? (await createOwnLink(home)), name, key);
  rmSync(home.keyPath('first-host'), { force: true });
  // A host that still runs has the old key and owner.
  await stopProcess(home, 'host', true);
  clearHostRefusal(home);
}

/** A host takes its lock well before it has started. */
const hostAnswers = (home: Home): Promise<boolean> =>
  sendChatCommand(home, { type: 'list' }, SECOND).then(
    () => true,
    () => false,
  );

async function waitForKeeperToStartHost(home: Home): Promise<number> {
  for (const deadline = performance.now() + RESTART_TIMEOUT_MS; performance.now() < deadline; await sleep(50)) {
    const host = findLockHolder(home, 'host');
    if (host && (await hostAnswers(home))) return host.pid;
  }
  throw new WilcoError('error', `This machine is paired, but its host does not start. See ${logPath(home, 'host')}.`);
}

/** Returns the host's pid, or null if the home's relay was started without a keeper, so that none can run. */
export async function startPairedHost(home: Home, bin: [string, string]): Promise<number | null> {
  if (!findLockHolder(home, 'keeper')) {
    if (findLockHolder(home, 'relay')) return null;
    await startDetachedKeeper(home, bin, {});
  }
  return waitForKeeperToStartHost(home);
}
