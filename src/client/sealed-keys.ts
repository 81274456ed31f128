// An agent's memory is encrypted to its owner's key, so each key of an account keeps the earlier ones, encrypted to it.
import { decrypt, encrypt, getConversationKey } from 'nostr-tools/nip44';
import type { SealedKey } from '../protocol/key-history.ts';
import { Key } from '../protocol/keys.ts';

export const sealKey = (secret: Key, to: string): SealedKey => ({
  key: secret.pubkey,
  to,
  sealed: encrypt(secret.exportNsec(), getConversationKey(secret.exportBytes(), to)),
});

/** Null for one that a thief has filled with something else, which must not stop a recovery. */
function unseal(recipient: Key, { key, sealed }: SealedKey): Key | null {
  try {
    const secret = Key.parse(decrypt(sealed, getConversationKey(recipient.exportBytes(), key)));
    return secret.pubkey === key ? secret : null;
  } catch {
    return null;
  }
}

/** A key, and every key that it opens, directly or through another. */
export function openSealedKeys(key: Key, sealedKeys: SealedKey[]): Key[] {
  const opened = new Map([[key.pubkey, key]]);
  for (const recipient of opened.values()) {
    for (const it of sealedKeys) {
      const secret = it.to === recipient.pubkey && !opened.has(it.key) && unseal(recipient, it);
      if (secret) opened.set(secret.pubkey, secret);
    }
  }
  return [...opened.values()];
}

/** Leaves out the keys that a later one opens. `keys` and the result are oldest first. */
export function fewestThatOpenAll(keys: Key[], sealedKeys: SealedKey[]): Key[] {
  const opened = new Set<string>();
  const needed: Key[] = [];
  for (const key of keys.toReversed()) {
    if (opened.has(key.pubkey)) continue;
    needed.unshift(key);
    for (const { pubkey } of openSealedKeys(key, sealedKeys)) opened.add(pubkey);
  }
  return needed;
}
