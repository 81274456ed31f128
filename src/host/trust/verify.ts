// A prompt can run code on this machine, so the host checks the signatures itself and does not trust the relay.

import type { OwnerKeys } from '../../home/pairing.ts';
import { mayCommand } from '../../policy/control.ts';
import { acceptsWorkFrom, refusesSandboxed } from '../../policy/wake.ts';
import { checkAttestation } from '../../protocol/attestation.ts';
import { isConsent } from '../../protocol/control.ts';
import { type NostrEvent, tagValue } from '../../protocol/event.ts';
import { type Attachment, readFiles } from '../../protocol/files.ts';
import type { HostOutput, Proof, Turn } from '../../protocol/host-operations.ts';
import type { KeyHistory } from '../../protocol/key-history.ts';
import { verifyEvent } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { Confinement, RespondTo } from '../../protocol/shapes.ts';
import { formatSpan, MINUTE, SECOND } from '../../protocol/time.ts';
import { createKeyResolver, type ResolveKey } from './signers.ts';
import { findProblemWithTokens, signerBehind } from './verify-token.ts';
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

function authorOf(proof: Proof, resolve: ResolveKey): { pubkey: string; owner: string | null } {
  const [{ pubkey, created_at }, authTag] = [proof.event, proof.authTag];
  const attested = authTag && checkAttestation({ pubkey, created_at, tags: [authTag] });
  return { pubkey: resolve(signerBehind(proof)), owner: attested?.valid ? resolve(attested.owner) : null };
}

interface AgentAccess {
  name: string;
  owner: OwnerKeys;
  respondTo: RespondTo;
  confinement?: Confinement;
  /** Whether this host runs that agent in a sandbox. Only the relay knows about other hosts' agents. */
  isSandboxedHere?(pubkey: string): boolean;
}

/** An agent's access with each person's key resolved, so that keys can be compared. */
interface ResolvedAccess extends Omit<AgentAccess, 'owner'> {
  owner: string;
  resolve: ResolveKey;
  /** The keys that the relay says are the owner's, and that this host does not trust. */
  unconfirmed: string[];
}

function resolveAccess({ owner, respondTo, ...agent }: AgentAccess, histories?: KeyHistory[]): ResolvedAccess {
  const resolve = createKeyResolver(owner, histories);
  return {
    ...agent,
    owner: owner.current,
    respondTo: Array.isArray(respondTo) ? respondTo.map(resolve) : respondTo,
    resolve,
    unconfirmed: owner.known.filter((key) => !owner.trusted.includes(key)),
  };
}

type Request = NonNullable<Turn['request']>;

export const joinFileHashes = (files: Attachment[] = []): string => files.map(({ sha256 }) => sha256).join();

function findProblemWithText({ name }: ResolvedAccess, { proofs, text, workflow, files }: Request): string | null {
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

function findProblemWithAuthor(agent: ResolvedAccess, { proofs, from, workflow }: Request): string | null {
  const who = `${from}${workflow ? ', or whoever triggered their workflow' : ''}`;
  const refused = proofs.map((proof) => authorOf(proof, agent.resolve)).find((it) => !acceptsWorkFrom(agent, it));
  if (refused && agent.unconfirmed.includes(refused.owner ?? refused.pubkey))
    return "it comes from a key of its owner's that was never confirmed on its host";
  if (refused) return `its host does not allow ${who}`;
  return proofs.some(({ event: { pubkey } }) => refusesSandboxed(agent, pubkey) && agent.isSandboxedHere?.(pubkey))
    ? `it has no sandbox and --allow all, so its --respond-to must name the sandboxed agent ${who}`
    : null;
}

/** Why an agent must not take a turn, or null if it may. */
export function findProblemWithTurn(access: AgentAccess, turn: Turn): string | null {
  const { request, corrections, consent, origin, results, followUp } = turn;
  const agent = resolveAccess(access, turn.keyHistories);
  const [problem] = corrections.flatMap(
    (correction) => findProblemWithText(agent, correction) ?? findProblemWithAuthor(agent, correction) ?? [],
  );
  if (problem) return problem;
  if (corrections.some(({ proofs }) => proofs.some(({ grant }) => grant))) return 'a token cannot correct a turn';
  // A follow-up brings no request of its own, so there is nothing to verify.
  if (!request) return results.length > 0 || followUp ? null : 'the turn has neither a request nor results';

  const { delivery, text } = request;
  const isByOwner = consent && agent.resolve(consent.pubkey) === agent.owner;
  if (isByOwner && isConsent(consent, { owner: consent.pubkey, delivery, text }) && isSigned(consent))
    return findProblemWithText(agent, request);
  return (
    findProblemWithText(agent, request) ??
    findProblemWithTokens(turn, agent.resolve) ??
    findProblemWithAuthor(agent, request) ??
    findProblemWithOrigin(agent, request, origin)
  );
}

function findProblemWithOrigin(agent: ResolvedAccess, request: Request, origin: Turn['origin']): string | null {
  if (agent.respondTo === 'anyone') return null;
  if (!acceptsWorkFrom(agent, { pubkey: agent.resolve(origin.pubkey), owner: null })) {
    return `its host does not allow ${origin.name}, who started the chain`;
  }
  return isOriginProven(request, origin, agent.resolve)
    ? null
    : `no signed event shows that ${origin.name} started the chain`;
}

/** Whether a person, or one of their agents, signed this. */
function isFrom(person: string, proof: Proof, resolve: ResolveKey): boolean {
  const { pubkey, owner } = authorOf(proof, resolve);
  return (pubkey === person || owner === person) && isSigned(proof.event);
}

const isOriginProven = (request: Request | null, origin: Turn['origin'], resolve: ResolveKey): boolean =>
  request?.proofs.every(({ event }) => resolve(event.pubkey) === resolve(origin.pubkey)) ||
  (origin.proof !== null && isFrom(resolve(origin.pubkey), origin.proof, resolve));

/** Whether a command's signer may answer the questions of a turn that has passed `findProblemWithTurn`. */
export function mayAnswerIn(
  access: AgentAccess,
  { request, origin, keyHistories: earlier = [] }: Turn,
  { event: { pubkey: signer }, keyHistories = [] }: Pick<Command, 'event' | 'keyHistories'>,
): boolean {
  const agent = resolveAccess(access, [...keyHistories, ...earlier]);
  if (signer === agent.owner) return true;
  // A replaced key resolves to a newer one, so it is refused here.
  if (signer !== agent.resolve(origin.pubkey)) return false;
  // Its own asker may answer even if the turn runs only by the owner's consent.
  if (request?.proofs.length && request.proofs.every((proof) => isFrom(signer, proof, agent.resolve))) return true;
  return acceptsWorkFrom(agent, { pubkey: signer, owner: null }) && isOriginProven(request, origin, agent.resolve);
}

/** Why a command must not run, or null if it may. `now` is the relay's time. */
export function findProblemWithCommand(
  owner: OwnerKeys,
  { event, authTag, target, action }: Command,
  now: number,
): string | null {
  if (event.kind !== Kind.command || !isSigned(event)) return 'it is not a signed command';
  // An earlier key's attestations still count, but its own commands do not.
  const signer = { ...authorOf({ event, authTag }, createKeyResolver(owner)), pubkey: event.pubkey };
  // Who may answer a question depends on its turn: see `mayAnswerIn`.
  if (action !== 'answer' && !mayCommand(owner.current, signer, action)) return "it is not from the host's owner";
  if (tagValue(event, 'p') !== target || tagValue(event, 'action') !== action)
    return 'it does not match what was signed';
  const age = Math.abs(now - event.created_at * SECOND);
  return age > MAX_COMMAND_AGE_MS ? `it is stale by ${formatSpan(age - MAX_COMMAND_AGE_MS)}; run it again` : null;
}
