// Whose leases on files stand in whose way.

import type { Directory } from '../protocol/directory.ts';
import { isRoom } from '../protocol/terminal-chats.ts';

/** Whether two patterns fit one same sequence. `any` stands for any run of parts; `agree` compares two other parts. */
function meet(a: string[], b: string[], any: string, agree: (a: string, b: string) => boolean): boolean {
  const tried = new Set<number>();
  const from = (i: number, j: number): boolean => {
    const [x, y, place] = [a[i], b[j], i * (b.length + 1) + j];
    if (tried.has(place)) return false;
    tried.add(place);
    if (x === any || y === any) return (x !== undefined && from(i + 1, j)) || (y !== undefined && from(i, j + 1));
    return x === undefined || y === undefined ? x === y : agree(x, y) && from(i + 1, j + 1);
  };
  return from(0, 0);
}

/** Whether some file could match both of two paths or globs. */
export const overlap = (a: string, b: string): boolean =>
  meet(a.split('/'), b.split('/'), '**', (x, y) =>
    meet([...x], [...y], '*', (p, q) => p === q || p === '?' || q === '?'),
  );

/** Those whose leases count for a member: their person's own agents, and those of whoever shares a room with that person. */
export function contendsWith(directory: Directory, pubkey: string): (other: string) => boolean {
  const personOf = (member: string): string => directory.agent(member)?.owner ?? member;
  const person = personOf(pubkey);
  const rooms = directory.liveChannels().filter((channel) => isRoom(channel) && person in channel.members);
  return (other) => personOf(other) === person || rooms.some(({ members }) => personOf(other) in members);
}
