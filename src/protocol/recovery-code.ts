// A recovery code is a secret key in a form that a person can write down: `WILCO-` and eight groups of four characters.
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, concatBytes, randomBytes } from '@noble/hashes/utils.js';
import { base32crockford } from '@scure/base';
import { WilcoError } from './errors.ts';
import { digest } from './event.ts';
import { Key } from './keys.ts';

const SECRET_BYTES = 18;
const CHECKSUM_BYTES = 2;
const LENGTH = 32;

const encode = (secret: Uint8Array): string =>
  base32crockford.encode(concatBytes(secret, sha256(secret).subarray(0, CHECKSUM_BYTES)));

export const createRecoveryCode = (): string => `WILCO${encode(randomBytes(SECRET_BYTES)).replace(/.{4}/g, '-$&')}`;

/** The secret in hex, unless a character is wrong. The alphabet reads O as 0, and I and L as 1. */
function decode(typed: string): string | undefined {
  if (!/^[0-9A-TV-Z]+$/.test(typed) || typed.length !== LENGTH) return undefined;
  const bytes = base32crockford.decode(typed);
  const secret = bytes.subarray(0, SECRET_BYTES);
  return encode(secret) === base32crockford.encode(bytes) ? bytesToHex(secret) : undefined;
}

/** Finds the code in a text, which may be a whole note. `source` names the text, since an error must not quote it. */
export function parseRecoveryCode(text: string, source = 'That text'): Key {
  const [beforePrefix = '', ...afterPrefixes] = text
    .toUpperCase()
    .split(/WILCO/)
    .map((part) => part.replace(/[\s\p{Pd}\p{Cf}]/gu, ''));
  const candidates = [beforePrefix, ...afterPrefixes.map((part) => part.slice(0, LENGTH))];
  const [secret, ...others] = new Set(candidates.flatMap((it) => decode(it) ?? []));
  if (others.length > 0) throw new WilcoError('key_error', `${source} has several recovery codes. Give only one.`);
  if (secret) return Key.parse(digest(`wilco:recovery:${secret}`));
  const problem = /WILCO\p{Pd}\w{4}\p{Pd}/iu.test(text)
    ? 'has a recovery code with a wrong or missing character. Compare it with your copy'
    : 'has no recovery code. One looks like WILCO-7Q2M-…, with eight groups of four characters';
  throw new WilcoError('key_error', `${source} ${problem}.`);
}
