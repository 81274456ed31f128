// Points a home at its workspace's new address.
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import type { Home } from '../home/home.ts';
import { homeIdentity, isHostOnlyHome } from '../home/identity.ts';
import { findLockHolder, processNames } from '../home/lock.ts';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { shortId } from '../protocol/explain.ts';
import { messagesAfter } from '../store/dump/snapshot.ts';
import { finishKeyChange } from './account/change-key.ts';
import { fetchWorkspaceId } from './account/find-relay.ts';
import { verifyWorkspaceKey } from './account/home-key.ts';

export interface RelocateResult {
  url: string;
  /** Whether this home ran the relay until now. */
  hadRelay: boolean;
  /**
   * How many messages the old relay accepted after the backup that the new relay was restored from. Null if the old
   * database cannot be read.
   */
  messagesLeft: number | null;
  /** Why the old database cannot be read. */
  unreadable?: string;
}

/**
 * Compares the workspace id that the relay advertises. This proves nothing, but gives a clear error: another workspace
 * would only say that it does not know the caller.
 */
async function checkWorkspaceId(url: string, workspace: string): Promise<void> {
  const advertised = await fetchWorkspaceId(url);
  const { origin } = new URL(url);
  if (advertised === undefined && url !== origin)
    throw new WilcoError('user_error', `There is no relay at ${url}. Give the address with no path: ${origin}.`);
  if (advertised === undefined || advertised === workspace) return;
  const problem = `${url} is the workspace ${shortId(advertised)}, and this home belongs to ${shortId(workspace)}.`;
  throw new WilcoError('conflict', `${problem} Check the address, or restore this workspace's backup there.`);
}

/** Nothing is running in this home, so if the relay sees this home's host online, that host is a restored copy. */
async function checkHostNotDuplicated(wilco: Wilco, home: Home): Promise<void> {
  const hostPubkey = home.findKey('host')?.pubkey;
  const copy = (await wilco.call('hosts.list', {})).find(({ pubkey, online }) => pubkey === hostPubkey && online);
  if (!copy) return;
  const problem = `This home's host (${copy.name}) is running elsewhere too, so its agents would run in two places.`;
  throw new WilcoError('conflict', `${problem} Restore the backup there again, with --no-agents.`);
}

export async function relocate(home: Home, url: string, database: string): Promise<RelocateResult> {
  const { pubkey: workspace, relay } = home.workspace();
  if (processNames.some((name) => findLockHolder(home, name)))
    throw new WilcoError('conflict', `Wilco is running in ${home.dir}. Run \`wilco down\` first.`);
  await checkWorkspaceId(url, workspace);
  await finishKeyChange(home, url);
  const { key } = homeIdentity(home, isHostOnlyHome(home) ? 'host' : 'identity');
  const wilco = new Wilco(new Transport({ url, key }));
  const { restoredFrom } = await verifyWorkspaceKey(wilco, { url, workspace });
  // Only the home that ran the relay can have been in the backup.
  const wasCopied = relay !== undefined && restoredFrom !== null;
  if (wasCopied && !isHostOnlyHome(home)) await checkHostNotDuplicated(wilco, home);
  // Do not fail here: a damaged or missing database may be the reason for the move.
  const leftBehind = await (wasCopied ? messagesAfter(database, restoredFrom) : Promise.resolve(0)).then(
    (messagesLeft) => ({ messagesLeft }),
    (error: unknown) => ({ messagesLeft: null, unreadable: messageOf(error) }),
  );
  home.saveWorkspace({ pubkey: workspace, url, account: home.workspace().account });
  return { url, hadRelay: relay !== undefined, ...leftBehind };
}
