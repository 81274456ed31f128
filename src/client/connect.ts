import { authTagSchema } from '../protocol/attestation.ts';
import { firstIssue, WilcoError } from '../protocol/errors.ts';
import { jsonOf } from '../protocol/event.ts';
import { Key } from '../protocol/keys.ts';
import { Transport } from './transport.ts';
import { Wilco } from './wilco.ts';

export interface ConnectOptions {
  /** The relay's address, as http(s) or ws(s). */
  url: string;
  /** An nsec, or 64 hex digits. */
  key: string;
  /** An agent's attestation: the tag, or the tag as JSON. */
  authTag?: string[] | string;
}

/** A client for one identity. Nothing is sent until the first call. */
export function connect({ url, key, authTag }: ConnectOptions): Wilco {
  const tag = (typeof authTag === 'string' ? jsonOf(authTagSchema) : authTagSchema.optional()).safeParse(authTag);
  if (!tag.success) throw new WilcoError('key_error', `The auth tag is malformed: ${firstIssue(tag.error)}.`);
  return new Wilco(new Transport({ url, key: Key.parse(key), authTag: tag.data }));
}
