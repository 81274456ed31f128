// Makes a reset link with an admin's key or, failing that, by the right of a shell on the relay's machine.
import { Transport } from '../../client/transport.ts';
import type { Home } from '../../home/home.ts';
import { findIntactKey, type Identity, readKeyIdentity } from '../../home/identity.ts';
import { findLockHolder } from '../../home/lock.ts';
import { readRelaySecret } from '../../home/relay-secret.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { LOCAL_PATH, LOCAL_SECRET_HEADER } from '../../protocol/http.ts';
import { Key } from '../../protocol/keys.ts';
import type { Output } from '../../protocol/operations/index.ts';
import type { ResetEffects } from '../../protocol/operations/keys.ts';
import { fetchWorkspaceId } from './find-relay.ts';
import { connectWith } from './home-key.ts';

export interface PlannedReset {
  effects: ResetEffects;
  createLink(): Promise<Output<'resets.create'>>;
}

async function planWithKey(identity: Identity, name: string): Promise<PlannedReset> {
  const wilco = connectWith(identity);
  const effects = await wilco.call('resets.preview', { name });
  return { effects, createLink: () => wilco.call('resets.create', { name }) };
}

async function planWithSecret(home: Home, name: string): Promise<PlannedReset> {
  const secret = findLockHolder(home, 'relay') && readRelaySecret(home);
  if (!secret) {
    const fix = 'Start it with `wilco up --detach`, which needs no key of yours, and run this again.';
    throw new WilcoError('network_error', `The relay in ${home.dir} is not running. ${fix}`);
  }
  // The secret is the credential, so any key may sign.
  const transport = new Transport({ url: home.workspace().url, key: Key.generate() });
  const call = <Name extends 'resets.preview' | 'resets.create'>(operation: Name): Promise<Output<Name>> =>
    transport.post(`${LOCAL_PATH}/${operation}`, () => ({ name }), { headers: { [LOCAL_SECRET_HEADER]: secret } });
  return { effects: await call('resets.preview'), createLink: () => call('resets.create') };
}

/** A variable that names another workspace, or a working key, means to act there or as that person alone. */
async function mayUseSecret(home: Home, { url, source }: Identity, refusal: unknown): Promise<boolean> {
  const saved = home.findWorkspace();
  if (!saved?.relay || !(refusal instanceof WilcoError)) return false;
  if (refusal.code === 'network_error') return url === saved.url && !findLockHolder(home, 'relay');
  if (refusal.code !== 'auth_error' || (source !== home.keyPath('identity') && refusal.reason !== 'replaced'))
    return false;
  return url === saved.url || (await fetchWorkspaceId(url)) === saved.pubkey;
}

/** A person's own key is tried first, so that the announcement and the audit trail name them. */
export async function planReset(home: Home, name: string, env = process.env): Promise<PlannedReset> {
  const hasKey = Boolean(env.WILCO_PRIVATE_KEY?.trim()) || findIntactKey(home) !== undefined;
  if (!hasKey && home.findWorkspace()?.relay) return planWithSecret(home, name);
  const identity = readKeyIdentity(home, env);
  return planWithKey(identity, name).catch(async (error: unknown) => {
    if (await mayUseSecret(home, identity, error)) return planWithSecret(home, name);
    throw error;
  });
}
