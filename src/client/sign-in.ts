// A sign-in link stores a key on the relay, encrypted (NIP-44) with a secret that only the link contains.
import { hexToBytes } from '@noble/hashes/utils.js';
import { decrypt, encrypt } from 'nostr-tools/nip44';
import { WilcoError } from '../protocol/errors.ts';
import { Key, randomHex } from '../protocol/keys.ts';
import type { Link } from '../protocol/links.ts';
import { Transport } from './transport.ts';
import { Wilco } from './wilco.ts';

export async function createSignInLink(wilco: Wilco, key: Key): Promise<string> {
  const secret = randomHex(32);
  const { url } = await wilco.call('links.signIn', { sealed: encrypt(key.exportNsec(), hexToBytes(secret)) });
  return `${url}#${secret}`;
}

export async function openSignInLink({ url, code, secret }: Link): Promise<{ key: Key; workspace: string }> {
  // Check this first, because a link can be claimed only once.
  if (!/^[0-9a-f]{64}$/.test(secret)) {
    throw new WilcoError(
      'user_error',
      'The part of the link after the # is missing or incomplete. Paste the full link, in quotes.',
    );
  }
  const claimed = await new Wilco(new Transport({ url, key: Key.generate() })).call('links.claim', { code });
  if (claimed.type !== 'signIn')
    throw new WilcoError('user_error', 'That is not a sign-in link. Run `wilco open` to create one.');
  return { key: Key.parse(decrypt(claimed.sealed, hexToBytes(secret))), workspace: claimed.workspace };
}
