// The host's record of a thread's session. It is stored in the home, so that the session can be resumed.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { listFolder } from '../../../home/files.ts';
import { digest } from '../../../protocol/event.ts';
import type { AskResult, TurnMessage } from '../../../protocol/host-operations.ts';
import { toAnswer } from '../../answers/split-answer.ts';
import { coreMemoryOf, type SeenTest } from '../prompt.ts';
import type { BriefedTurn } from '../runtime.ts';

const MAX_SESSION_FILES = 1000;
const MAX_RESUMED_AT_COSTS = 10;

export const sessionSchema = z.object({
  id: z.string(),
  cwd: z.string(),
  rotation: z.int(),
  /** Fingerprints of what the session was shown. */
  shown: z.array(z.string()),
  /** Digests of the session's final messages. */
  said: z.array(z.string()),
  /** The digest of the core memory that the session was last shown. */
  core: z.string().optional(),
  /** The session's total cost, as the runtime last reported it. */
  costUsd: z.number(),
  /** The totals at which it was last resumed. */
  resumedAtCosts: z.array(z.number()).optional(),
  /** How many consecutive turns have failed in the session with no known cause. */
  failures: z.int(),
});
export type Session = z.infer<typeof sessionSchema>;

export const createSessionRecord = (id: string, cwd: string, rotation: number): Session => ({
  id,
  cwd,
  rotation,
  shown: [],
  said: [],
  costUsd: 0,
  failures: 0,
});

/** Includes the text, so that an edited message counts as new. */
const fingerprint = (item: TurnMessage | AskResult): string =>
  'ask' in item ? item.ask + item.state : digest(item.id + item.text);

/** Returns a test for what the session has already seen, or undefined if it has not finished a turn yet. */
export function seenBy({ shown, said, core }: Session, agent: string): SeenTest | undefined {
  if (said.length === 0) return undefined;
  const isOwn = ({ pubkey, text }: TurnMessage): boolean => pubkey === agent && said.includes(digest(text));
  return (item) =>
    'core' in item ? digest(item.core) === core : shown.includes(fingerprint(item)) || ('text' in item && isOwn(item));
}

export function recordFinishedTurn(session: Session, turn: BriefedTurn, finalText: string): void {
  const items = [...turn.context, turn.request, ...turn.corrections, ...turn.earlierResults, ...turn.results];
  session.shown = [...new Set([...session.shown, ...items.flatMap((item) => (item ? fingerprint(item) : []))])];
  session.said.push(digest(toAnswer(finalText)));
  for (const { core } of coreMemoryOf(turn)) session.core = digest(core);
  session.failures = 0;
}

export function recordResume(session: Session): void {
  session.resumedAtCosts = [...(session.resumedAtCosts ?? []), session.costUsd].slice(-MAX_RESUMED_AT_COSTS);
}

/**
 * Records the session's total cost, and returns what it has grown by. A total can fall: a runtime may count from zero
 * again, and Claude, if it was killed, goes on from the total at which it last stopped cleanly.
 */
export function recordTotalCost(session: Session, total: number): number {
  const before = session.costUsd;
  session.costUsd = total;
  if (total >= before) return total - before;
  session.resumedAtCosts = session.resumedAtCosts?.filter((cost) => cost < total);
  return total - Math.max(0, ...(session.resumedAtCosts ?? []));
}

/** Removes the least recently used session files. */
export function pruneSessions(dir: string): void {
  const paths = listFolder(dir).map((name) => join(dir, name));
  if (paths.length <= MAX_SESSION_FILES) return;
  const files = paths.map((path) => ({ path, usedAt: statSync(path).mtimeMs })).sort((a, b) => a.usedAt - b.usedAt);
  for (const { path } of files.slice(0, -MAX_SESSION_FILES)) rmSync(path);
}
