// Which file leases conflict with each other.

import type { Directory } from '../protocol/directory.ts';
import { isRoom } from '../protocol/terminal-chats.ts';

type Agree = (a: string, b: string) => boolean;

/** Only the last `any` is ever extended, since it can take whatever an earlier one could have. */
function matches(pattern: string[], parts: string[], any: string, agree: Agree): boolean {
  let [i, j, afterAny, resumeAt] = [0, 0, -1, 0];
  while (j < parts.length) {
    const [x, y = ''] = [pattern[i], parts[j]];
    if (x === any) [afterAny, resumeAt] = [++i, j];
    else if (x !== undefined && agree(x, y)) [i, j] = [i + 1, j + 1];
    else if (afterAny >= 0) [i, j] = [afterAny, ++resumeAt];
    else return false;
  }
  return pattern.slice(i).every((x) => x === any);
}

/** Whether some sequence matches both patterns. `any` matches any run of parts; `agree` compares two other parts. */
function patternsIntersect(a: string[], b: string[], any: string, agree: Agree): boolean {
  if (!b.includes(any)) return matches(a, b, any, agree);
  if (!a.includes(any)) return matches(b, a, any, agree);
  // Each has room for the other's middle, so only their ends can differ.
  const beginAlike = (x: string[], y: string[]): boolean =>
    x.slice(0, Math.min(x.indexOf(any), y.indexOf(any))).every((part, at) => agree(part, y[at] ?? ''));
  return beginAlike(a, b) && beginAlike(a.toReversed(), b.toReversed());
}

/** Whether some file could match both of two paths or globs. `spend` is told of the work, and may throw to end it. */
export function pathsOverlap(a: string, b: string, spend?: (steps: number) => void): boolean {
  const intersect = (x: string[], y: string[], any: string, agree: Agree): boolean => {
    spend?.(x.length + y.length);
    return patternsIntersect(x, y, any, agree);
  };
  const charactersAgree: Agree = (x, y) => {
    spend?.(1);
    return x === y || x === '?' || y === '?';
  };
  return intersect(a.split('/'), b.split('/'), '**', (x, y) => intersect([...x], [...y], '*', charactersAgree));
}

/**
 * Returns a test for whose file leases affect a member: those of the member's person and that person's agents, and
 * those of anyone who shares a room with that person and their agents.
 */
export function contendsWith(directory: Directory, pubkey: string): (other: string) => boolean {
  const personOf = (member: string): string => directory.agent(member)?.owner ?? member;
  const person = personOf(pubkey);
  const rooms = directory.findChannels(`member:${person}`).filter(isRoom);
  return (other) => personOf(other) === person || rooms.some(({ members }) => personOf(other) in members);
}
