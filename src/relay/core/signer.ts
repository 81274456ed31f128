// Turns the key that signed a request into the account that makes it. Past this point, the relay deals in accounts.
import { checkKey } from '../../policy/keys.ts';
import type { RelayNode } from './node.ts';

export interface Signer {
  /** Its store refuses everything once the key is replaced. */
  node: RelayNode;
  key: string;
  account: string;
}

/** Throws if the key has been replaced. */
export function signerOf(node: RelayNode, key: string): Signer {
  const { directory } = node.store;
  const refusal = checkKey(directory, key);
  if (refusal) throw refusal;
  return { node: { ...node, store: node.store.forKey(key) }, key, account: directory.accountOf(key) };
}
