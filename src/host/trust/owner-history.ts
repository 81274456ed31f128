// How a host's trust passes from one of its owner's keys to the next: by a signed change, or by a person's word on
// its own machine.
import { ownerKeysIn, type Pairing } from '../../home/pairing.ts';
import { headOf, type KeyHistory, keysAfter, verifyHistory } from '../../protocol/key-history.ts';

const firstChanges = (history: KeyHistory, count: number): KeyHistory => ({
  ...history,
  changes: history.changes.slice(0, count),
});

export const isGenuine = (workspace: string, history: KeyHistory): boolean =>
  history.workspace === workspace && verifyHistory(history) !== null;

/** The part of a genuine history that signatures connect to the key that the host obeys, with all that came before. */
function findSignedPart({ owner, history: saved }: Pairing, history: KeyHistory): KeyHistory | undefined {
  if (saved && headOf(firstChanges(history, saved.changes.length)) !== headOf(saved)) return undefined;
  if (!keysAfter(history).all.includes(owner)) return undefined;
  const start = history.changes.findIndex(({ key }) => key === owner);
  const reset = history.changes.findIndex(({ type }, index) => type === 'reset' && index > start);
  return reset === -1 ? history : firstChanges(history, reset);
}

/** Obeys a history's last key, and trusts the keys that signed changes connect to it. */
function adopt(pairing: Pairing, history: KeyHistory): Pairing {
  const { current, sinceReset } = keysAfter(history);
  const trusted = new Set([...ownerKeysIn(pairing).trusted.filter((key) => !sinceReset.includes(key)), ...sinceReset]);
  return { ...pairing, history, owner: current, earlierKeys: [...trusted].slice(0, -1) };
}

/** Follows the relay's history as far as it is signed. */
export function followHistory(pairing: Pairing, history: KeyHistory): Pairing {
  const seen = { ...pairing, relayKeys: keysAfter(history).all };
  const signed = isGenuine(pairing.workspace, history) && findSignedPart(pairing, history);
  if (!signed) return seen;
  const recovery = signed.changes.slice(pairing.history?.changes.length).findLast(({ type }) => type === 'recover');
  return { ...adopt(seen, signed), ...(recovery && { reencryptFor: recovery.key }) };
}

/** Whether signatures alone take the host to the end of a genuine history. */
export const canFollow = (pairing: Pairing, history: KeyHistory): boolean =>
  findSignedPart(pairing, history)?.changes.length === history.changes.length;

/** Takes a person's word that the last key of a genuine history is theirs. Keys between two resets gain nothing. */
export function confirmHistory(pairing: Pairing, history: KeyHistory): Pairing {
  const confirmed = adopt(followHistory(pairing, history), history);
  return { ...confirmed, reencryptFor: confirmed.owner };
}
