import type { Directory } from '../../../protocol/directory.ts';
import type { KeyHistory } from '../../../protocol/key-history.ts';

/** What a host needs to connect these keys to their holders' other keys. It has its own owner's history already. */
export function historiesOfSigners(
  directory: Directory,
  workspace: string,
  hostOwner: string | undefined,
  keys: string[],
): KeyHistory[] | undefined {
  const histories = [...new Set(keys.map((key) => directory.accountOf(key)))]
    .filter((account) => account !== hostOwner && directory.keysOf(account).all.length > 1)
    .map((account) => directory.historyOf(workspace, account));
  return histories.length > 0 ? histories : undefined;
}
