// The proof that a host's new key comes from someone who has an earlier one. It takes effect only if the owner sends it.
import { z } from 'zod';
import { digest, hex64, hex128 } from './event.ts';
import { type Key, verifyDigest } from './keys.ts';

export const hostKeyChangeSchema = z.object({
  by: hex64.describe("The host's key, or any of its earlier keys."),
  key: hex64.describe('The new key.'),
  sig: hex128.describe('By `by`.'),
  keySig: hex128.describe('By `key`.'),
});
export type HostKeyChange = z.infer<typeof hostKeyChangeSchema>;

const idOf = (workspace: string, by: string, key: string): string => digest(`wilco-host-key:${workspace}:${by}:${key}`);

export function signHostKeyChange(workspace: string, by: Key, key: Key): HostKeyChange {
  const id = idOf(workspace, by.pubkey, key.pubkey);
  return { by: by.pubkey, key: key.pubkey, sig: by.signDigest(id), keySig: key.signDigest(id) };
}

export function verifyHostKeyChange(workspace: string, { by, key, sig, keySig }: HostKeyChange): boolean {
  const id = idOf(workspace, by, key);
  return verifyDigest(sig, id, by) && verifyDigest(keySig, id, key);
}
