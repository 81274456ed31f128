// Which file leases conflict with each other.

import type { Directory } from '../protocol/directory.ts';
import { isRoom } from '../protocol/terminal-chats.ts';

/** Whether some sequence matches both patterns. `any` matches any run of parts; `agree` compares two other parts. */
function patternsIntersect(a: string[], b: string[], any: string, agree: (a: string, b: string) => boolean): boolean {
  const tried = new Set<number>();
  const matchFrom = (i: number, j: number): boolean => {
    const [x, y, state] = [a[i], b[j], i * (b.length + 1) + j];
    if (tried.has(state)) return false;
    tried.add(state);
    if (x === any || y === any)
      return (x !== undefined && matchFrom(i + 1, j)) || (y !== undefined && matchFrom(i, j + 1));
    return x === undefined || y === undefined ? x === y : agree(x, y) && matchFrom(i + 1, j + 1);
  };
  return matchFrom(0, 0);
}

/** Whether some file could match both of two paths or globs. */
export const pathsOverlap = (a: string, b: string): boolean =>
  patternsIntersect(a.split('/'), b.split('/'), '**', (x, y) =>
    patternsIntersect([...x], [...y], '*', (p, q) => p === q || p === '?' || q === '?'),
  );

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
