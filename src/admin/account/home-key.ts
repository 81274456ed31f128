// What the relay makes of a key, and when a key may take the place of the home's.
import { existsSync, readFileSync } from 'node:fs';
import { type Account, fetchAccount } from '../../client/keys.ts';
import { type Credentials, Transport } from '../../client/transport.ts';
import { Wilco } from '../../client/wilco.ts';
import { writePrivate } from '../../home/files.ts';
import type { Home, Workspace } from '../../home/home.ts';
import { findIntactKey } from '../../home/identity.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { digest } from '../../protocol/event.ts';
import { shortId } from '../../protocol/explain.ts';
import { API_PATH } from '../../protocol/http.ts';
import { type Key, randomHex, verifyDigest } from '../../protocol/keys.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { workspaceOperations } from '../../protocol/operations/workspace.ts';
import { proofDigest } from '../../protocol/proof.ts';
import { SECOND } from '../../protocol/time.ts';
import type { FoundRelay } from './find-relay.ts';

/** Short, because any command may have to ask, and people run some of them when the relay hangs. */
const REQUEST_TIMEOUT_MS = 5 * SECOND;

export type KeyState = { type: 'current'; name: string } | { type: 'replaced' | 'removed' | 'unknown' | 'missing' };

export const connectWith = (credentials: Credentials): Wilco => new Wilco(new Transport(credentials));

export async function fetchKeyState(url: string, key: Key | undefined): Promise<KeyState> {
  if (!key) return { type: 'missing' };
  try {
    const options = { timeoutMs: REQUEST_TIMEOUT_MS };
    const { me } = await new Transport({ url, key }).post<Output<'me'>>(`${API_PATH}/me`, () => ({}), options);
    return { type: 'current', name: me.name };
  } catch (error) {
    const reason = error instanceof WilcoError && error.reason;
    if (reason === 'replaced' || reason === 'removed') return { type: reason };
    if (reason === 'not_a_member') return { type: 'unknown' };
    throw error;
  }
}

/**
 * Checks that the relay has the workspace's key. The request is signed for this exact URL, so a server in between
 * cannot forward it to the real relay.
 */
export async function verifyWorkspaceKey(wilco: Wilco, { url, workspace }: FoundRelay): Promise<Output<'prove'>> {
  const nonce = randomHex(32);
  const proof = workspaceOperations.prove.output.safeParse(await wilco.call('prove', { nonce })).data;
  if (proof && verifyDigest(proof.sig, proofDigest(wilco.pubkey, nonce), workspace)) return proof;
  throw new WilcoError('auth_error', `${url} cannot prove that it holds this workspace's key. Check the address.`);
}

/** The account of a key that is about to become the home's. */
export async function fetchVerifiedAccount(relay: FoundRelay, key: Key): Promise<Account> {
  const wilco = connectWith({ url: relay.url, key });
  const [account] = await Promise.all([fetchAccount(wilco), verifyWorkspaceKey(wilco, relay)]);
  return account;
}

/**
 * Throws if the home has someone else's working key. A key that may work again one day, or somewhere else, is copied
 * aside. `isSamePerson` gets the handle and the key of the home's person.
 */
export async function makeRoomForKey(
  home: Home,
  url: string,
  isSamePerson: (name: string, key: Key) => boolean | Promise<boolean>,
): Promise<void> {
  const [key, path] = [findIntactKey(home), home.keyPath('identity')];
  const state = await fetchKeyState(url, key);
  if (state.type === 'current') {
    if (key && (await isSamePerson(state.name, key))) return;
    const fix = 'To log in as someone else, set WILCO_HOME to another folder.';
    throw new WilcoError('conflict', `${home.dir} already has an identity: ${state.name}. ${fix}`);
  }
  if (state.type === 'replaced' || !existsSync(path)) return;
  const text = readFileSync(path, 'utf8');
  writePrivate(home.path('keys', `earlier-${shortId(key?.pubkey ?? digest(text))}.key`), text);
}

function withAccount(saved: Workspace, url: string | null, { name, keys }: Account): Workspace {
  const account = { name, pubkeys: keys.all };
  const { relay } = saved;
  if (!relay) return { ...saved, url: url ?? saved.url, account };
  // An empty database makes this key the owner, so it must not stay one that a thief may have.
  const pubkey = keys.all.includes(relay.owner.pubkey) ? keys.current : relay.owner.pubkey;
  return { ...saved, relay: { ...relay, owner: { ...relay.owner, pubkey } }, account };
}

/** `url` becomes the home's address for the relay, unless it is null or the home runs the relay. */
export function saveIdentity(home: Home, key: Key, account: Account, url: string | null): void {
  const saved = url === null ? home.workspace() : (home.findWorkspace() ?? { pubkey: account.history.workspace, url });
  home.saveKey('identity', key);
  home.saveWorkspace(withAccount(saved, url, account));
}
