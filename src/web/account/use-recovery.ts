// Whether the user has a recovery code that they could use.
import { keysAfter, type RecoveryKey, validRecoveryKeys } from '../../protocol/key-history.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { setStoredItem, useStoredItem } from '../ui/stored-item.ts';
import { useSession } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';

export interface Recovery {
  newest: RecoveryKey | undefined;
  /** Replaced codes that still work. */
  earlier: RecoveryKey[];
  /** False if there is no code, or if this browser made the newest and the user did not save it. */
  isSaved: boolean;
}

const unsavedItem = (recoveryKey = ''): string => `wilco.unsavedCode.${recoveryKey}`;

/** The relay has a code before the user sees it, so only the browser that made it knows whether it was saved. */
export const markCode = (recoveryKey: string, state: 'saved' | 'unsaved'): void =>
  setStoredItem(unsavedItem(recoveryKey), state === 'saved' ? null : 'yes');

export function recoveryOf({ history }: Output<'keys.get'>, now: number): Recovery {
  const valid = validRecoveryKeys(keysAfter(history), now);
  const newest = valid.at(-1);
  const isSaved = newest !== undefined && localStorage.getItem(unsavedItem(newest.pubkey)) === null;
  return { newest, earlier: valid.slice(0, -1), isSaved };
}

/** Undefined until it is loaded. While `enabled` is false, it is not fetched again. */
export function useRecovery(enabled = true): Recovery | undefined {
  const { wilco } = useSession();
  const { data } = useOperation('keys.get', {}, { refreshOn: ['keys'], enabled });
  const recovery = data && recoveryOf(data, wilco.now());
  useStoredItem(unsavedItem(recovery?.newest?.pubkey));
  return recovery;
}
