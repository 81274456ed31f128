import { existsSync } from 'node:fs';
import { type AuthTag, authTagSchema } from '../protocol/attestation.ts';
import { firstIssue, WilcoError } from '../protocol/errors.ts';
import { jsonOf } from '../protocol/event.ts';
import { Key } from '../protocol/keys.ts';
import type { Home } from './home.ts';

/** Who a command acts as, and at which relay. */
export interface Identity {
  url: string;
  key: Key;
  authTag?: AuthTag;
  /** Where the key came from: a variable's name, or a file. */
  source: string;
}

interface Variable {
  name: string;
  value: string;
}

export const homeIdentity = (home: Home, name: 'identity' | 'host' = 'identity'): Identity => ({
  url: home.workspace().url,
  key: home.key(name),
  source: home.keyPath(name),
});

/** A home that `host --pair` made has its host's key and no other. */
export const isHostAlone = (home: Home): boolean => !home.findKey('identity') && home.findKey('host') !== undefined;

function readAuthTag({ name, value }: Variable): AuthTag {
  const tag = jsonOf(authTagSchema).safeParse(value);
  if (tag.success) return tag.data;
  const mend = 'It is the JSON array that `wilco agents add --outside` prints; keep it in single quotes.';
  throw new WilcoError('key_error', `${name} is malformed: ${firstIssue(tag.error)}. ${mend}`);
}

/** The `WILCO_` variables win over the home. Buzz's spellings count only where the home has no identity. */
export function readIdentity(home: Home, env: NodeJS.ProcessEnv = process.env): Identity {
  const prefixes = existsSync(home.keyPath('identity')) ? ['WILCO'] : ['WILCO', 'BUZZ'];
  const [url, key, tag] = ['RELAY_URL', 'PRIVATE_KEY', 'AUTH_TAG'].map((suffix) =>
    prefixes
      .map((prefix): Variable => ({ name: `${prefix}_${suffix}`, value: env[`${prefix}_${suffix}`]?.trim() ?? '' }))
      .find(({ value }) => value !== ''),
  );
  if (!key) {
    // An agent whose key was stripped from its environment must not go on as its owner.
    if (tag)
      throw new WilcoError(
        'key_error',
        `${tag.name} is set, but not the key that it is for. Set WILCO_PRIVATE_KEY too.`,
      );
    return { url: url?.value ?? home.workspace().url, key: home.key('identity'), source: home.keyPath('identity') };
  }
  const address = url?.value ?? home.findWorkspace()?.url;
  if (!address)
    throw new WilcoError('user_error', `${key.name} is set, but no relay is known. Set WILCO_RELAY_URL too.`);
  return { url: address, key: Key.parse(key.value, key.name), authTag: tag && readAuthTag(tag), source: key.name };
}
