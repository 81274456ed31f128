import { authTagSchema } from '../protocol/attestation.ts';
import { firstIssue, WilcoError } from '../protocol/errors.ts';
import { jsonOf } from '../protocol/event.ts';
import { Key } from '../protocol/keys.ts';
import { parseTokenSecret } from '../protocol/token-secret.ts';
import { createTokenClient } from './tokens.ts';
import { Transport } from './transport.ts';
import { Wilco } from './wilco.ts';

export interface ConnectOptions {
  /** The relay's address: an http(s) or ws(s) URL. */
  url: string;
  /** Your secret key: an nsec, or 64 hex digits. */
  key: string;
  /** For an agent: its owner's attestation, as an array or as JSON. */
  authTag?: string[] | string;
}

export interface TokenOptions extends Pick<ConnectOptions, 'url'> {
  /** From `wilco tokens create`. The client can then ask the token's agents and follow its own asks, and nothing else. */
  token: string;
}

/** Creates a client for one person, agent or token. Nothing is sent until the first call. */
export function connect(options: ConnectOptions | TokenOptions): Wilco {
  if (!('token' in options)) return connectWithKey(options);
  if ('key' in options) throw new WilcoError('key_error', 'Give either a key or a token, and not both.');
  // An unset variable arrives as undefined, whatever the type says.
  return createTokenClient(options.url, parseTokenSecret(options.token ?? ''));
}

function connectWithKey({ url, key, authTag }: ConnectOptions): Wilco {
  const tag = (typeof authTag === 'string' ? jsonOf(authTagSchema) : authTagSchema.optional()).safeParse(authTag);
  if (!tag.success) throw new WilcoError('key_error', `The auth tag is malformed: ${firstIssue(tag.error)}.`);
  return new Wilco(new Transport({ url, key: Key.parse(key), authTag: tag.data }));
}
