// Points a home at its workspace's new address.
import { z } from 'zod';
import { Transport, unreachableError } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import type { Home } from '../home/home.ts';
import { homeIdentity, isHostOnlyHome } from '../home/identity.ts';
import { findLockHolder, processNames } from '../home/lock.ts';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { hex64, jsonOf } from '../protocol/event.ts';
import { shortId } from '../protocol/explain.ts';
import { randomHex, verifyDigest } from '../protocol/keys.ts';
import type { Output } from '../protocol/operations/index.ts';
import { workspaceOperations } from '../protocol/operations/workspace.ts';
import { proofDigest } from '../protocol/proof.ts';
import { SECOND } from '../protocol/time.ts';
import { messagesAfter } from '../store/dump/snapshot.ts';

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
  const text = await fetch(`${url}/info`, { signal: AbortSignal.timeout(10 * SECOND) })
    .then((response) => response.text())
    .catch((error: Error) => Promise.reject(unreachableError(url, error.cause ?? error)));
  const advertised = jsonOf(z.object({ self: hex64 })).safeParse(text).data?.self;
  const { origin } = new URL(url);
  if (advertised === undefined && url !== origin)
    throw new WilcoError('user_error', `There is no relay at ${url}. Give the address with no path: ${origin}.`);
  if (advertised === undefined || advertised === workspace) return;
  const problem = `${url} is the workspace ${shortId(advertised)}, and this home belongs to ${shortId(workspace)}.`;
  throw new WilcoError('conflict', `${problem} Check the address, or restore this workspace's backup there.`);
}

/**
 * Checks that the relay has the workspace's key. The request is signed for this exact URL, so a server in between
 * cannot forward it to the real relay.
 */
async function verifyWorkspaceKey(
  wilco: Wilco,
  url: string,
  caller: string,
  workspace: string,
): Promise<Output<'prove'>> {
  const nonce = randomHex(32);
  const proof = workspaceOperations.prove.output.safeParse(await wilco.call('prove', { nonce })).data;
  if (proof && verifyDigest(proof.sig, proofDigest(caller, nonce), workspace)) return proof;
  throw new WilcoError('auth_error', `${url} cannot prove that it holds this workspace's key. Check the address.`);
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
  const { key } = homeIdentity(home, isHostOnlyHome(home) ? 'host' : 'identity');
  const wilco = new Wilco(new Transport({ url, key }));
  await checkWorkspaceId(url, workspace);
  const { restoredFrom } = await verifyWorkspaceKey(wilco, url, key.pubkey, workspace);
  // Only the home that ran the relay can have been in the backup.
  const wasCopied = relay !== undefined && restoredFrom !== null;
  if (wasCopied && !isHostOnlyHome(home)) await checkHostNotDuplicated(wilco, home);
  // Do not fail here: a damaged or missing database may be the reason for the move.
  const leftBehind = await (wasCopied ? messagesAfter(database, restoredFrom) : Promise.resolve(0)).then(
    (messagesLeft) => ({ messagesLeft }),
    (error: unknown) => ({ messagesLeft: null, unreadable: messageOf(error) }),
  );
  home.saveWorkspace({ pubkey: workspace, url });
  return { url, hadRelay: relay !== undefined, ...leftBehind };
}
