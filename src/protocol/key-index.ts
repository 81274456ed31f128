// Finds the account behind a key, for the people whose keys have changed.

import { type AccountKeys, type KeyChange, keysAfter } from './key-history.ts';

export interface KeyIndex {
  /** By account, for the people who have changed a key. */
  keys: Map<string, AccountKeys>;
  /** By each key that a person has got since their first. */
  accounts: Map<string, string>;
  /** By each recovery key that a person has ever had. */
  recoveryAccounts: Map<string, string>;
}

export function indexKeys(identities: Iterable<{ pubkey: string; keyChanges?: KeyChange[] }>): KeyIndex {
  const index: KeyIndex = { keys: new Map(), accounts: new Map(), recoveryAccounts: new Map() };
  for (const { pubkey: account, keyChanges: changes } of identities) {
    if (!changes) continue;
    index.keys.set(account, keysAfter({ account, changes }));
    for (const { type, key } of changes)
      (type === 'addRecovery' ? index.recoveryAccounts : index.accounts).set(key, account);
  }
  return index;
}
