// A prompt can run code on this machine, so the host checks the signatures itself and does not trust the relay.

import { mayCommand } from '../../policy/control.ts';
import { acceptsWorkFrom, refusesSandboxed } from '../../policy/wake.ts';
import { checkAttestation } from '../../protocol/attestation.ts';
import { isConsent } from '../../protocol/control.ts';
import { type NostrEvent, tagValue } from '../../protocol/event.ts';
import { type Attachment, readFiles } from '../../protocol/files.ts';
import type { HostOutput, Proof, Turn } from '../../protocol/host-operations.ts';
import { verifyEvent } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { Confinement, RespondTo } from '../../protocol/shapes.ts';
import { formatSpan, MINUTE, SECOND } from '../../protocol/time.ts';
import { findProblemWithWorkflow } from './verify-workflow.ts';

export type Command = HostOutput<'heartbeat'>['commands'][number];

export const MAX_COMMAND_AGE_MS = 5 * MINUTE;

const TEXT_KINDS: readonly number[] = [Kind.message, Kind.edit];

/** Cached, because a turn is checked more than once and verifying a signature is the slowest part. */
const verified = new WeakSet<NostrEvent>();

function isSigned(event: NostrEvent): boolean {
  if (!verified.has(event) && verifyEvent(event)) verified.add(event);
  return verified.has(event);
}

function authorOf({ event, authTag }: Proof): { pubkey: string; owner: string | null } {
  const { pubkey, created_at } = event;
  const attested = authTag && checkAttestation({ pubkey, created_at, tags: [authTag] });
  return { pubkey, owner: attested?.valid ? attested.owner : null };
}

interface AgentAccess {
  name: string;
  owner: string;
  respondTo: RespondTo;
  confinement?: Confinement;
  /** Whether this host runs that agent in a sandbox. Only the relay knows about other hosts' agents. */
  isSandboxedHere?(pubkey: string): boolean;
}

type Request = NonNullable<Turn['request']>;

export const joinFileHashes = (files: Attachment[] = []): string => files.map(({ sha256 }) => sha256).join();

function findProblemWithText({ name }: AgentAccess, { proofs, text, workflow, files }: Request): string | null {
  const events = proofs.map(({ event }) => event);
  if (workflow && files?.length) return 'a workflow cannot attach files';
  if (workflow) return findProblemWithWorkflow({ ...workflow, text, events, agent: name });
  if (events.length === 0 || !events.every((event) => TEXT_KINDS.includes(event.kind) && isSigned(event))) {
    return 'the request is not a signed message';
  }
  // An edit signs the new text, but not the files.
  const isEdited = events.some(({ kind }) => kind === Kind.edit);
  if (!isEdited && joinFileHashes(events.flatMap(readFiles)) !== joinFileHashes(files))
    return 'its files do not match what was signed';
  return events.map(({ content }) => content).join('') === text ? null : 'the request does not match what was signed';
}

function findProblemWithAuthor(agent: AgentAccess, { proofs, from, workflow }: Request): string | null {
  const who = `${from}${workflow ? ', or whoever triggered their workflow' : ''}`;
  if (!proofs.every((proof) => acceptsWorkFrom(agent, authorOf(proof)))) return `its host does not allow ${who}`;
  return proofs.some(({ event: { pubkey } }) => refusesSandboxed(agent, pubkey) && agent.isSandboxedHere?.(pubkey))
    ? `it has no sandbox and --allow all, so its --respond-to must name the sandboxed agent ${who}`
    : null;
}

/** Why an agent must not take a turn, or null if it may. */
export function findProblemWithTurn(
  agent: AgentAccess,
  { request, corrections, consent, origin, results, followUp }: Turn,
): string | null {
  const [problem] = corrections.flatMap(
    (correction) => findProblemWithText(agent, correction) ?? findProblemWithAuthor(agent, correction) ?? [],
  );
  if (problem) return problem;
  // A follow-up brings no request of its own, so there is nothing to verify.
  if (!request) return results.length > 0 || followUp ? null : 'the turn has neither a request nor results';

  const { delivery, text } = request;
  if (consent && isConsent(consent, { owner: agent.owner, delivery, text }) && isSigned(consent))
    return findProblemWithText(agent, request);
  return (
    findProblemWithText(agent, request) ??
    findProblemWithAuthor(agent, request) ??
    findProblemWithOrigin(agent, request, origin)
  );
}

function findProblemWithOrigin(agent: AgentAccess, request: Request, origin: Turn['origin']): string | null {
  if (agent.respondTo === 'anyone') return null;
  if (!acceptsWorkFrom(agent, { pubkey: origin.pubkey, owner: null })) {
    return `its host does not allow ${origin.name}, who started the chain`;
  }
  return isOriginProven(request, origin) ? null : `no signed event shows that ${origin.name} started the chain`;
}

/** Whether a person, or one of their agents, signed this. */
function isFrom(person: string, proof: Proof): boolean {
  const { pubkey, owner } = authorOf(proof);
  return (pubkey === person || owner === person) && isSigned(proof.event);
}

const isOriginProven = (request: Request | null, origin: Turn['origin']): boolean =>
  request?.proofs.every(({ event }) => event.pubkey === origin.pubkey) ||
  (origin.proof !== null && isFrom(origin.pubkey, origin.proof));

/** Whether a key may answer the questions of a turn that has passed `findProblemWithTurn`. */
export function mayAnswerIn(agent: AgentAccess, { request, origin }: Turn, signer: string): boolean {
  if (signer === agent.owner) return true;
  if (signer !== origin.pubkey) return false;
  // Its own asker may answer even if the turn runs only by the owner's consent.
  if (request?.proofs.length && request.proofs.every((proof) => isFrom(signer, proof))) return true;
  return acceptsWorkFrom(agent, { pubkey: signer, owner: null }) && isOriginProven(request, origin);
}

/** Why a command must not run, or null if it may. `now` is the relay's time. */
export function findProblemWithCommand(
  owner: string,
  { event, authTag, target, action }: Command,
  now: number,
): string | null {
  if (event.kind !== Kind.command || !isSigned(event)) return 'it is not a signed command';
  // Who may answer a question depends on its turn: see `mayAnswerIn`.
  if (action !== 'answer' && !mayCommand(owner, authorOf({ event, authTag }), action))
    return "it is not from the host's owner";
  if (tagValue(event, 'p') !== target || tagValue(event, 'action') !== action)
    return 'it does not match what was signed';
  const age = Math.abs(now - event.created_at * SECOND);
  return age > MAX_COMMAND_AGE_MS ? `it is stale by ${formatSpan(age - MAX_COMMAND_AGE_MS)}; run it again` : null;
}
