// Tells whose signature a key makes. Keys count as one person's only if signed changes connect them.
import type { OwnerKeys } from '../../home/pairing.ts';
import { type KeyHistory, verifyHistory } from '../../protocol/key-history.ts';

/** Maps a person's key to the newest key that has inherited its trust. Any other key is returned as it is. */
export type ResolveKey = (key: string) => string;

/** Cached, because a turn is checked more than once. */
const verifiedGroups = new WeakMap<KeyHistory, string[][]>();

/** A history's keys, split at each reset. A forged history has none. */
function groupsOf(history: KeyHistory): string[][] {
  const cached = verifiedGroups.get(history);
  if (cached) return cached;
  const keys = verifyHistory(history);
  const groups = keys ? [...keys.beforeReset, keys.sinceReset] : [];
  verifiedGroups.set(history, groups);
  return groups;
}

/** `histories` are other people's, and come from the relay. None of them can add to or take from the owner's keys. */
export function createKeyResolver({ current, trusted }: OwnerKeys, histories: KeyHistory[] = []): ResolveKey {
  const groups = histories.flatMap(groupsOf).filter((keys) => !keys.some((key) => trusted.includes(key)));
  return (key) => (trusted.includes(key) ? current : (groups.find((keys) => keys.includes(key))?.at(-1) ?? key));
}
