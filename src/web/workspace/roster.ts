// Data that was loaded earlier names members by handle and key. It goes stale when one is removed, returns, is renamed or
// gets a new key.
import type { MemberView } from '../../protocol/shapes.ts';

export type RosterEntry = Pick<MemberView, 'name' | 'pubkey'>;

/** The entries that are in only one of the two lists. A member with a new key gives two. */
export function diffRosters(before: RosterEntry[], after: RosterEntry[]): RosterEntry[] {
  const missingFrom = (list: RosterEntry[]): ((entry: RosterEntry) => boolean) => {
    const names = new Map(list.map(({ pubkey, name }) => [pubkey, name]));
    return ({ pubkey, name }) => names.get(pubkey) !== name;
  };
  return [...before.filter(missingFrom(after)), ...after.filter(missingFrom(before))];
}

/** Whether any field of the data, at any depth, has the key of one of these members, or their handle as a word. */
export function refersTo(data: unknown, members: RosterEntry[]): boolean {
  if (typeof data === 'object' && data !== null) return Object.values(data).some((it) => refersTo(it, members));
  if (typeof data !== 'string') return false;
  return members.some(({ name, pubkey }) => data === pubkey || new RegExp(`\\b${name}\\b`, 'i').test(data));
}
