// A sign-in link stores a key on the relay, encrypted (NIP-44) with a secret that only the link contains.
import { hexToBytes } from '@noble/hashes/utils.js';
import { decrypt, encrypt } from 'nostr-tools/nip44';
import { WilcoError } from '../protocol/errors.ts';
import { digest } from '../protocol/event.ts';
import { Key, randomHex } from '../protocol/keys.ts';
import type { Link } from '../protocol/links.ts';
import { Transport } from './transport.ts';
import { Wilco } from './wilco.ts';

/** Lets the relay refuse a wrong secret, and keep the link, without learning the right one. */
const hashSecret = (secret: string): string => digest(`wilco-sign-in:${secret}`);

export async function createSignInLink(wilco: Wilco, key: Key): Promise<string> {
  const secret = randomHex(32);
  const sealed = encrypt(key.exportNsec(), hexToBytes(secret));
  const { url } = await wilco.call('links.signIn', { sealed, secretHash: hashSecret(secret) });
  return `${url}#${secret}`;
}

export async function openSignInLink({ url, code, secret }: Link): Promise<{ key: Key; workspace: string }> {
  if (!/^[0-9a-f]{64}$/.test(secret)) {
    const problem = secret.length < 64 ? 'missing or incomplete' : 'wrong';
    const fix = 'This did not use the link up: copy all of it, and try again.';
    throw new WilcoError('user_error', `The part of the link after the # is ${problem}. ${fix}`);
  }
  const wilco = new Wilco(new Transport({ url, key: Key.generate() }));
  const claimed = await wilco.call('links.claim', { code, type: 'signIn', secretHash: hashSecret(secret) });
  if (claimed.type !== 'signIn')
    throw new WilcoError('user_error', 'That is not a sign-in link. Run `wilco open` to create one.');
  return { key: unseal(claimed.sealed, secret), workspace: claimed.workspace };
}

/** Fails only for a link that was created without its secret's hash. */
function unseal(sealed: string, secret: string): Key {
  try {
    return Key.parse(decrypt(sealed, hexToBytes(secret)));
  } catch (cause) {
    const message = 'The part of the link after the # is wrong. Run `wilco open` to make a new link.';
    throw new WilcoError('user_error', message, { cause });
  }
}
