// Turns the key that signed a request into the account that makes it. Past this point, the relay deals in accounts.
import { checkKey } from '../../policy/keys.ts';
import { checkTokenIsLive } from '../../policy/tokens.ts';
import type { RelayNode } from './node.ts';

export interface Signer {
  /** Its store refuses everything once the key is replaced. */
  node: RelayNode;
  key: string;
  account: string;
}

/** Throws if the key has been replaced, or is a token that has ended. */
export function signerOf(node: RelayNode, key: string): Signer {
  const { directory } = node.store;
  const refusal = checkKey(directory, key) ?? checkTokenIsLive(directory, key, node.store.now());
  if (refusal) throw refusal;
  return { node: { ...node, store: node.store.forKey(key) }, key, account: directory.accountOf(key) };
}
