// A token's secret is `wilco_` and 40 characters, ending in a checksum. It never leaves the script, which signs with it.
import { sha256 } from '@noble/hashes/sha2.js';
import { concatBytes, randomBytes } from '@noble/hashes/utils.js';
import { base32nopad } from '@scure/base';
import { WilcoError } from './errors.ts';
import { digest } from './event.ts';
import { Key } from './keys.ts';

const PREFIX = 'wilco_';
const SECRET_BYTES = 21;
const CHECKSUM_BYTES = 4;

const encode = (secret: Uint8Array): string =>
  PREFIX + base32nopad.encode(concatBytes(secret, sha256(secret).subarray(0, CHECKSUM_BYTES))).toLowerCase();

export const createTokenSecret = (): string => encode(randomBytes(SECRET_BYTES));

function isIntact(typed: string): boolean {
  if (!/^wilco_[a-z2-7]{40}$/.test(typed)) return false;
  const bytes = base32nopad.decode(typed.slice(PREFIX.length).toUpperCase());
  return encode(bytes.subarray(0, SECRET_BYTES)) === typed;
}

/** The key that a token signs with. `source` names where the text came from, since an error must not quote it. */
export function parseTokenSecret(text: string, source = 'The token'): Key {
  // An env file may keep the quotes around a value.
  const typed = text.trim().replace(/^(["'])(.*)\1$/, '$2');
  if (isIntact(typed)) return Key.parse(digest(`wilco:token:${typed}`));
  const problem = typed.startsWith(PREFIX)
    ? 'has a wrong or missing character. Copy it again, or make a new one with `wilco tokens create`'
    : `${typed === '' ? 'is empty' : 'is not a token'}. A token begins with ${PREFIX}, and comes from \`wilco tokens create\``;
  throw new WilcoError('key_error', `${source} ${problem}.`);
}
