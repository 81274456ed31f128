// A token's ask is signed by the token. It counts as its owner's only with their grant, and only as far as that goes.
import type { Proof, Turn } from '../../protocol/host-operations.ts';
import { Kind } from '../../protocol/kinds.ts';
import { defaultTimers } from '../../protocol/time.ts';
import { type Grant, readGrant } from '../../protocol/token-grant.ts';
import type { ResolveKey } from './signers.ts';

/** An ask that was made just before its token expired may still be waiting. Its timestamp proves nothing. */
const GRACE_MS = defaultTimers.expire;

/** The grant that lets a proof's author ask, if it has a valid one. A token signs nothing but messages. */
function grantOf({ event, grant: signed }: Proof): Grant | undefined {
  const grant = signed && event.kind === Kind.message ? readGrant(signed) : undefined;
  return grant?.pubkey === event.pubkey ? grant : undefined;
}

/** The key that answers for a signed event: for a token's ask, the one that signed the grant. */
export const signerBehind = (proof: Proof): string =>
  proof.grant && grantOf(proof) ? proof.grant.pubkey : proof.event.pubkey;

function findProblemWithToken(agent: string, proof: Proof, resolve: ResolveKey, now: number): string | null {
  const [grant, signer] = [grantOf(proof), signerBehind(proof)];
  if (!grant) return 'no signed grant shows whose token asked';
  if (resolve(signer) !== signer) return `the key that made the token ${grant.name} has been replaced`;
  if (!grant.agents.includes(agent)) return `the token ${grant.name} may not ask it`;
  return now > grant.expiresAt + GRACE_MS ? `the token ${grant.name} has expired` : null;
}

/** Why a token that made a turn's request, or began its chain, may not give the agent work. Null if none is refused. */
export function findProblemWithTokens(
  { agent, request, origin }: Turn,
  resolve: ResolveKey,
  now = Date.now(),
): string | null {
  const proofs = [...(request?.proofs ?? []), origin.proof].flatMap((proof) => (proof?.grant ? proof : []));
  return proofs.map((proof) => findProblemWithToken(agent, proof, resolve, now)).find(Boolean) ?? null;
}
