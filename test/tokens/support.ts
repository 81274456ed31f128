import { connect } from '../../src/client/index.ts';
import { createToken } from '../../src/client/tokens.ts';
import type { Key } from '../../src/protocol/keys.ts';
import { DAY } from '../../src/protocol/time.ts';
import { type Grant, grantTemplate } from '../../src/protocol/token-grant.ts';
import { parseTokenSecret } from '../../src/protocol/token-secret.ts';
import type { Actor } from '../support/relay.ts';

/** A new token of `owner`'s, as an actor. `agents` are handles. */
export async function tokenOf(
  { url }: { url: string },
  owner: Pick<Actor, 'wilco'>,
  agents: string[],
  { name = 'ci', ttlMs = undefined as number | undefined } = {},
): Promise<Actor & { secret: string }> {
  const { token } = await createToken(owner.wilco, { name, agents, ttlMs });
  const key = parseTokenSecret(token);
  return { name, key, pubkey: key.pubkey, wilco: connect({ url, token }), secret: token };
}

/** The input of `tokens.create`, for a key and a grant that the test chooses. */
export function signGrant(owner: Pick<Actor, 'key'>, key: Key, fields: Partial<Grant> & Pick<Grant, 'agents'>) {
  const template = grantTemplate({ pubkey: key.pubkey, name: 'ci', expiresAt: Date.now() + DAY, ...fields });
  const grant = owner.key.sign(template, Date.now());
  return { grant, proof: key.signDigest(grant.id) };
}
