// What the host knows of a thread's session. It is kept in the home, so that the session can be resumed.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { namesIn } from '../../../home/files.ts';
import { digest } from '../../../protocol/event.ts';
import type { Result, Said } from '../../../protocol/host-operations.ts';
import { toAnswer } from '../../answers/parts.ts';
import { coreOf, type Seen } from '../prompt.ts';
import type { BriefedTurn } from '../runtime.ts';

const KEPT_FILES = 1000;

export const sessionSchema = z.object({
  id: z.string(),
  cwd: z.string(),
  rotation: z.int(),
  /** Fingerprints of what it was shown, and digests of its final messages. */
  shown: z.array(z.string()),
  said: z.array(z.string()),
  /** The digest of the core memory that it was last shown. */
  core: z.string().optional(),
  /** As the runtime last reported it, for the whole session. */
  costUsd: z.number(),
  /** Turns in a row that failed in it for no known cause. */
  failures: z.int(),
});
export type Session = z.infer<typeof sessionSchema>;

export const newSession = (id: string, cwd: string, rotation: number): Session => ({
  id,
  cwd,
  rotation,
  shown: [],
  said: [],
  costUsd: 0,
  failures: 0,
});

/** An edit makes a message new again. */
const fingerprint = (item: Said | Result): string =>
  'ask' in item ? item.ask + item.state : digest(item.id + item.text);

/** Undefined until the session has finished a turn. */
export function seenBy({ shown, said, core }: Session, agent: string): Seen | undefined {
  if (said.length === 0) return undefined;
  const isOwn = ({ pubkey, text }: Said): boolean => pubkey === agent && said.includes(digest(text));
  return (item) =>
    'core' in item ? digest(item.core) === core : shown.includes(fingerprint(item)) || ('text' in item && isOwn(item));
}

export function remember(session: Session, turn: BriefedTurn, finalText: string): void {
  const items = [...turn.context, turn.request, ...turn.corrections, ...turn.earlierResults, ...turn.results];
  session.shown = [...new Set([...session.shown, ...items.flatMap((item) => (item ? fingerprint(item) : []))])];
  session.said.push(digest(toAnswer(finalText)));
  for (const { core } of coreOf(turn)) session.core = digest(core);
  session.failures = 0;
}

/** Forgets the sessions that have been unused the longest. */
export function pruneSessions(dir: string): void {
  const paths = namesIn(dir).map((name) => join(dir, name));
  if (paths.length <= KEPT_FILES) return;
  const files = paths.map((path) => ({ path, usedAt: statSync(path).mtimeMs })).sort((a, b) => a.usedAt - b.usedAt);
  for (const { path } of files.slice(0, -KEPT_FILES)) rmSync(path);
}
