// A prompt is code execution on this machine, so the host takes no relay's word for who sent it.
import { answersTo } from '../policy/wake.ts';
import { checkAttestation } from '../protocol/attestation.ts';
import { tagValue } from '../protocol/event.ts';
import type { InternalOutput, Proof, Turn } from '../protocol/internal.ts';
import { verifyEvent } from '../protocol/keys.ts';
import { Kind } from '../protocol/kinds.ts';
import type { RespondTo } from '../protocol/shapes.ts';
import { formatSpan, MINUTE, SECOND } from '../protocol/time.ts';

export type Command = InternalOutput<'heartbeat'>['commands'][number];

export const COMMAND_LIFE = 5 * MINUTE;

const TEXT_KINDS: readonly number[] = [Kind.message, Kind.edit];

function authorOf({ event, authTag }: Proof): { pubkey: string; owner: string | null } {
  const { pubkey, created_at } = event;
  const attested = authTag && checkAttestation({ pubkey, created_at, tags: [authTag] });
  return { pubkey, owner: attested?.valid ? attested.owner : null };
}

/** Why an agent must not take a turn, or null if it may. */
export function faultOfTurn(
  agent: { owner: string; respondTo: RespondTo },
  { request, origin, results }: Pick<Turn, 'request' | 'origin' | 'results'>,
): string | null {
  if (!request) return results.length > 0 ? null : 'the turn has neither a request nor results';

  const events = request.proofs.map(({ event }) => event);
  if (events.length === 0 || !events.every((event) => TEXT_KINDS.includes(event.kind) && verifyEvent(event))) {
    return 'the request is not a signed message';
  }
  if (events.map(({ content }) => content).join('') !== request.text) return 'the request is not what was signed';
  const authors = request.proofs.map(authorOf);
  if (!authors.every((author) => answersTo(agent, author))) return `its host does not admit ${request.from}`;

  if (agent.respondTo === 'anyone') return null;
  if (!answersTo(agent, { pubkey: origin.pubkey, owner: null })) {
    return `its host does not admit ${origin.name}, who began the chain`;
  }
  if (authors.every(({ pubkey }) => pubkey === origin.pubkey)) return null;
  const first = origin.proof && verifyEvent(origin.proof.event) ? authorOf(origin.proof) : null;
  const proven = first?.pubkey === origin.pubkey || first?.owner === origin.pubkey;
  return proven ? null : `nothing signed shows that ${origin.name} began the chain`;
}

/** Why a command must not be carried out, or null if it may. `now` is the relay's time. */
export function faultOfCommand(owner: string, { event, target, action }: Command, now: number): string | null {
  if (event.kind !== Kind.command || !verifyEvent(event)) return 'it is not a signed command';
  if (event.pubkey !== owner) return "it is not from the host's owner";
  if (tagValue(event, 'p') !== target || tagValue(event, 'action') !== action) return 'it is not what was signed';
  const age = Math.abs(now - event.created_at * SECOND);
  return age > COMMAND_LIFE ? `it is stale by ${formatSpan(age - COMMAND_LIFE)}; give it again` : null;
}
