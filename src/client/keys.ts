// Replacing a person's key, and making their recovery code. Save a new key before you call these, and keep the old one
// until they resolve: after a crash one of the two works, and `isCurrentKey` tells which.
import { WilcoError } from '../protocol/errors.ts';
import type { NostrEvent } from '../protocol/event.ts';
import {
  type AccountKeys,
  applyChange,
  type SignedChange,
  signChange,
  validRecoveryKeys,
  verifyHistory,
} from '../protocol/key-history.ts';
import type { Key } from '../protocol/keys.ts';
import { Kind } from '../protocol/kinds.ts';
import type { Link } from '../protocol/links.ts';
import type { Output } from '../protocol/operations/index.ts';
import * as templates from '../protocol/templates.ts';
import { DEFAULT_REPEAT } from './failover.ts';
import { fewestThatOpenAll, openSealedKeys, sealKey } from './sealed-keys.ts';
import { Transport } from './transport.ts';
import { Wilco } from './wilco.ts';

/** A thief could keep changing the history to make each attempt stale, but only up to the daily limit. */
const MAX_ATTEMPTS = 60;
/** Only a thief's rotations leave more than one or two keys to seal. */
const MAX_SEALED = 50;

export interface Account extends Output<'keys.get'> {
  keys: AccountKeys;
}

export interface ReplacedKey {
  name: string;
  pubkey: string;
  workspace: string;
}

const connectAs = (url: string, key: Key): Wilco => new Wilco(new Transport({ url, key }));

/** The account of a key or a recovery key. Secrets are sealed to the keys that it lists, so it is verified first. */
export async function fetchAccount(wilco: Wilco): Promise<Account> {
  const account = await wilco.call('keys.get', {});
  const keys = verifyHistory(account.history);
  const own = keys ? [keys.current, ...keys.recovery.map(({ pubkey }) => pubkey)] : [];
  if (keys && own.includes(wilco.pubkey)) return { ...account, keys };
  throw new WilcoError(
    'auth_error',
    "The relay sent a key history that is not this key's. Tell whoever runs the relay.",
  );
}

/** `by` seals what it can open to the new key, and a new key is sealed to each recovery key. */
async function sendChange(url: string, type: SignedChange['type'], by: Key, key: Key): Promise<ReplacedKey> {
  const wilco = connectAs(url, by);
  const { history, keys, sealedKeys } = await fetchAccount(wilco);
  const change = signChange(history, { type, by, key, at: wilco.now() });
  const opened = openSealedKeys(by, sealedKeys);
  const secrets = keys.all.flatMap((pubkey) => opened.filter((it) => it.pubkey === pubkey));
  const recoveryKeys = type === 'addRecovery' ? [] : validRecoveryKeys(applyChange(keys, change), change.at);
  const sealed = [
    ...fewestThatOpenAll(secrets, sealedKeys)
      .slice(0, MAX_SEALED)
      .map((secret) => sealKey(secret, key.pubkey)),
    ...recoveryKeys.map(({ pubkey }) => sealKey(key, pubkey)),
  ];
  const { name } = await connectAs(url, key).call('keys.change', { change, sealedKeys: sealed });
  return { name, pubkey: key.pubkey, workspace: history.workspace };
}

async function changeKeys(url: string, type: SignedChange['type'], by: Key, key: Key): Promise<ReplacedKey> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await sendChange(url, type, by, key);
    } catch (error) {
      if (!(error instanceof WilcoError && error.reason === 'stale_history') || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}

export const rotateKey = (url: string, current: Key, next: Key): Promise<ReplacedKey> =>
  changeKeys(url, 'rotate', current, next);

const explainUnknownCode =
  (url: string) =>
  (error: unknown): never => {
    if (!(error instanceof WilcoError && error.reason === 'not_a_member')) throw error;
    const fix =
      'Check the address. If the workspace was restored from an older backup, use an older code or a reset link.';
    throw new WilcoError('auth_error', `The workspace at ${url} does not know this recovery code. ${fix}`, {
      cause: error,
    });
  };

export const fetchAccountByCode = (url: string, recovery: Key): Promise<Account> =>
  fetchAccount(connectAs(url, recovery)).catch(explainUnknownCode(url));

export const recoverKey = (url: string, recovery: Key, next: Key): Promise<ReplacedKey> =>
  changeKeys(url, 'recover', recovery, next).catch(explainUnknownCode(url));

/** `by` is the current key, or an earlier recovery key, which then stops working at once. */
export async function addRecoveryKey(url: string, by: Key, recovery: Key): Promise<void> {
  await changeKeys(url, 'addRecovery', by, recovery);
}

export async function claimReset({ url, code }: Pick<Link, 'url' | 'code'>, next: Key): Promise<ReplacedKey> {
  return { ...(await connectAs(url, next).call('resets.claim', { code })), pubkey: next.pubkey };
}

/** False if the relay does not know the key, or if it has been replaced. */
export async function isCurrentKey(url: string, key: Key): Promise<boolean> {
  try {
    await connectAs(url, key).call('me', {});
    return true;
  } catch (error) {
    if (error instanceof WilcoError && (error.reason === 'not_a_member' || error.reason === 'replaced')) return false;
    throw error;
  }
}

/** Nostr clients look a name up by key, so a new key repeats the account's last profile. */
export async function republishProfile(url: string, key: Key): Promise<void> {
  const transport = new Transport({ url, key });
  const wilco = new Wilco(transport);
  const { name, keys } = await fetchAccount(wilco);
  const filters = [{ kinds: [Kind.profile], authors: keys.all.slice(-10) }];
  const profiles = await transport.post<NostrEvent[]>('/query', () => filters, { repeat: DEFAULT_REPEAT });
  const last = keys.all.flatMap((pubkey) => profiles.filter((it) => it.pubkey === pubkey)).at(-1);
  if (last?.pubkey !== key.pubkey)
    await wilco.publish({ ...templates.profile(name), ...(last && { content: last.content }) });
}
