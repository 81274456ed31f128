// The host's own view of which work is external. The relay can add the mark, but cannot hide what the signatures show.
import { existsSync } from 'node:fs';
import { writePrivate } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import type { ExternalSource } from '../../protocol/external.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { externalSourceOfProof } from './verify-workflow.ts';

/** A signed workflow shows it for the workflow's own ask, and as the origin's proof for the rest of the chain. */
export function externalSourceOf({
  external,
  request,
  corrections,
  origin,
  automatic,
}: Turn): ExternalSource | undefined {
  if (automatic?.type === 'feedback') return external ?? 'pull_request';
  const proofs = [...[request, ...corrections].flatMap((it) => it?.proofs ?? []), origin.proof];
  if (proofs.some((proof) => proof?.grant)) return external ?? 'token';
  return external ?? proofs.map((proof) => proof && externalSourceOfProof(proof.event)).find(Boolean) ?? undefined;
}

/** Whether a turn shows its runtime external text, as a person's own request does after a webhook or feedback. */
export const showsExternalText = (turn: Turn): boolean =>
  externalSourceOf(turn) !== undefined || turn.followsFeedback || turn.context.some(({ external }) => external);

const markerPath = (home: Home, agent: string): string => home.path('external', agent);

/** Whether an agent was ever given external text. A chat's conversation, or a process left running, may still hold it. */
export const hasSeenExternalText = (home: Home, agent: string): boolean => existsSync(markerPath(home, agent));

/** Call this before the agent gets the text. */
export function recordExternalText(home: Home, agent: string): void {
  if (!hasSeenExternalText(home, agent)) writePrivate(markerPath(home, agent), '');
}
