// The signed list of changes to one person's keys. Hosts and clients verify it, so that they need not trust the relay.
import { z } from 'zod';
import { digest, hex64, hex128 } from './event.ts';
import { type Key, verifyDigest } from './keys.ts';
import { DAY } from './time.ts';

/** A thief who has the key can make a recovery code too, so the code that it replaces keeps working this long. */
export const RECOVERY_GRACE_MS = 30 * DAY;

const changeFields = {
  key: hex64.describe('The new key, or for `addRecovery` the new recovery key.'),
  at: z.int(),
  previous: hex64.describe('The head of the history before this change.'),
};

export const signedChangeSchema = z.object({
  type: z.enum(['rotate', 'recover', 'addRecovery']),
  ...changeFields,
  by: hex64.describe('The key or recovery key that allows the change.'),
  sig: hex128.describe('By `by`.'),
  keySig: hex128.describe('By `key`, so that nobody can list a key that is not theirs.'),
});
export type SignedChange = z.infer<typeof signedChangeSchema>;

/** A reset is not signed, so it carries no trust from the keys before it to those after it. */
const keyChangeSchema = z.union([signedChangeSchema, z.object({ type: z.literal('reset'), ...changeFields })]);
export type KeyChange = z.infer<typeof keyChangeSchema>;

export const keyHistorySchema = z.object({
  workspace: hex64,
  account: hex64.describe("The person's first key."),
  changes: z.array(keyChangeSchema),
});
export type KeyHistory = z.infer<typeof keyHistorySchema>;

export interface RecoveryKey {
  pubkey: string;
  createdAt: number;
  /** Set once a newer code has replaced it. */
  expiresAt: number | null;
}

export interface AccountKeys {
  current: string;
  /** Oldest first. */
  all: string[];
  /** The keys that signed changes connect to the current one. */
  sinceReset: string[];
  /** What `sinceReset` was at each reset, oldest first. */
  beforeReset: string[][];
  /** Oldest first, which is also their rank. Some may have expired. */
  recovery: RecoveryKey[];
}

export const firstKeys = (account: string): AccountKeys => ({
  current: account,
  all: [account],
  sinceReset: [account],
  beforeReset: [],
  recovery: [],
});

export const validRecoveryKeys = ({ recovery }: AccountKeys, at: number): RecoveryKey[] =>
  recovery.filter(({ expiresAt }) => expiresAt === null || expiresAt > at);

/** Whether `by` has the right to make this change. */
export function mayChange(keys: AccountKeys, { type, by, at }: Pick<SignedChange, 'type' | 'by' | 'at'>): boolean {
  if (by === keys.current) return type !== 'recover';
  return type !== 'rotate' && validRecoveryKeys(keys, at).some(({ pubkey }) => pubkey === by);
}

export function applyChange(keys: AccountKeys, change: KeyChange): AccountKeys {
  const { key, at } = change;
  const replaced = { ...keys, current: key, all: [...keys.all, key], sinceReset: [...keys.sinceReset, key] };
  if (change.type === 'reset')
    return { ...replaced, sinceReset: [key], beforeReset: [...keys.beforeReset, keys.sinceReset], recovery: [] };
  if (change.type === 'rotate') return replaced;

  const valid = validRecoveryKeys(keys, at);
  const used = valid.find(({ pubkey }) => pubkey === change.by);
  // Using a code ends all newer ones, which may be a thief's.
  const older = used ? valid.slice(0, valid.indexOf(used)) : valid;
  if (change.type === 'recover') return { ...replaced, recovery: used ? [...older, { ...used, expiresAt: null }] : [] };
  const expiring = older.map((it) => ({ ...it, expiresAt: it.expiresAt ?? at + RECOVERY_GRACE_MS }));
  return { ...keys, recovery: [...expiring, { pubkey: key, createdAt: at, expiresAt: null }] };
}

/** Does not verify the changes. */
export const keysAfter = ({ account, changes }: Omit<KeyHistory, 'workspace'>): AccountKeys =>
  changes.reduce(applyChange, firstKeys(account));

const idOf = (change: Pick<KeyChange, 'type' | 'key' | 'at' | 'previous'> & { by?: string }): string =>
  digest(JSON.stringify(['wilco:key-change', change.previous, change.type, change.key, change.by ?? null, change.at]));

/** A hash of the whole history. */
export function headOf({ workspace, account, changes }: KeyHistory): string {
  const last = changes.at(-1);
  return last ? idOf(last) : digest(JSON.stringify(['wilco:key-history', workspace, account]));
}

export function signChange(
  history: KeyHistory,
  { type, by, key, at }: { type: SignedChange['type']; by: Key; key: Key; at: number },
): SignedChange {
  const change = { type, key: key.pubkey, at: Math.floor(at), previous: headOf(history), by: by.pubkey };
  return { ...change, sig: by.signDigest(idOf(change)), keySig: key.signDigest(idOf(change)) };
}

export const hasValidSignatures = (change: SignedChange): boolean =>
  verifyDigest(change.sig, idOf(change), change.by) && verifyDigest(change.keySig, idOf(change), change.key);

/** The keys that a history leads to, or null if any of its changes is forged, out of order or not allowed. */
export function verifyHistory(history: KeyHistory): AccountKeys | null {
  const seen = new Set([history.account]);
  let keys = firstKeys(history.account);
  let head = headOf({ ...history, changes: [] });
  for (const change of history.changes) {
    if (change.previous !== head || seen.has(change.key)) return null;
    if (change.type !== 'reset' && !(mayChange(keys, change) && hasValidSignatures(change))) return null;
    seen.add(change.key);
    keys = applyChange(keys, change);
    head = idOf(change);
  }
  return keys;
}

/** An earlier or the current key's secret, encrypted to another key. It lets that key read the agents' memory. */
export const sealedKeySchema = z.object({
  key: hex64.describe('The public half of the secret.'),
  to: hex64,
  sealed: z.string().max(200).describe('NIP-44, between `key` and `to`.'),
});
export type SealedKey = z.infer<typeof sealedKeySchema>;
