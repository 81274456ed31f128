// NIP-OA: an owner's signed statement that a key is their agent.
import { z } from 'zod';
import { digest, hex64, hex128, type NostrEvent, type Tag } from './event.ts';
import { type Key, verifyDigest } from './keys.ts';

export const authTagSchema = z.tuple([z.literal('auth'), hex64, z.string(), hex128]);
export type AuthTag = z.infer<typeof authTagSchema>;

const problems = {
  count: 'there is more than one auth tag',
  shape: 'the tag is not ["auth", owner, conditions, signature] in lowercase hex',
  self: 'a key cannot be its own owner',
  grammar: 'its conditions are not kind=N, created_at<T or created_at>T joined by &',
  signature: "the owner's signature is not for this agent and these conditions",
  time: 'its created_at condition is not met',
  kind: 'its kind condition is not met',
} as const;
type Problem = keyof typeof problems;

export type AttestationResult =
  { valid: true; owner: string; tag: AuthTag } | { valid: false; problem: Problem; why: string };

interface Clause {
  test: 'kind=' | 'created_at<' | 'created_at>';
  value: number;
}

const signedDigest = (agent: string, conditions: string): string => digest(`nostr:agent-auth:${agent}:${conditions}`);

export const attest = (owner: Key, agent: string, conditions = ''): AuthTag => [
  'auth',
  owner.pubkey,
  conditions,
  owner.signDigest(signedDigest(agent, conditions)),
];

export const authTagsOf = (tags: Tag[]): Tag[] => tags.filter(([name]) => name === 'auth');

function parseClause(text: string): Clause | null {
  const match = /^(kind=|created_at[<>])(0|[1-9]\d{0,9})$/.exec(text);
  if (!match) return null;
  const clause = { test: match[1] as Clause['test'], value: Number(match[2]) };
  return clause.value <= (clause.test === 'kind=' ? 0xffff : 0xffffffff) ? clause : null;
}

/**
 * Checks the single auth tag among an event's tags. The caller must check the event's own signature.
 * Admission (NIP-AA) ignores `kind=` clauses, so leave `kind` out for that.
 */
export function checkAttestation(
  event: Pick<NostrEvent, 'pubkey' | 'created_at' | 'tags'> & { kind?: number },
): AttestationResult {
  const invalid = (code: Problem): AttestationResult => ({ valid: false, problem: code, why: problems[code] });
  const tags = authTagsOf(event.tags);
  if (tags.length > 1) return invalid('count');
  const tag = authTagSchema.safeParse(tags[0]).data;
  if (!tag) return invalid('shape');

  const [, owner, conditions, sig] = tag;
  if (owner === event.pubkey) return invalid('self');
  const clauses = conditions === '' ? [] : conditions.split('&').map(parseClause);
  if (!clauses.every((clause) => clause !== null)) return invalid('grammar');
  if (!verifyDigest(sig, signedDigest(event.pubkey, conditions), owner)) return invalid('signature');

  const every = (test: Clause['test'], isMet: (value: number) => boolean): boolean =>
    clauses.every((clause) => clause.test !== test || isMet(clause.value));
  if (!every('created_at<', (time) => event.created_at < time)) return invalid('time');
  if (!every('created_at>', (time) => event.created_at > time)) return invalid('time');
  if (!every('kind=', (kind) => event.kind === undefined || event.kind === kind)) return invalid('kind');
  return { valid: true, owner, tag };
}
