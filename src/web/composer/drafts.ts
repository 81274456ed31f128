import { useEffect, useState } from 'react';
import { limits } from '../../protocol/limits.ts';
import type { ConversationRef } from '../conversation/timeline.ts';

const storageKeyFor = ({ channel, thread }: ConversationRef): string => `wilco.draft.${thread ?? channel}`;

export const hasDraft = (conversation: ConversationRef): boolean =>
  localStorage.getItem(storageKeyFor(conversation)) !== null;

/** The unsent text of a channel or thread, saved in this browser. */
export function useDraft(conversation: ConversationRef): [string, (text: string) => void] {
  const storageKey = storageKeyFor(conversation);
  const [text, setText] = useState(() => localStorage.getItem(storageKey) ?? '');
  // Stay in sync with other tabs. Otherwise a stale copy would overwrite the draft, or be sent a second time.
  useEffect(() => {
    const onStorage = ({ key, newValue }: StorageEvent): void => void (key === storageKey && setText(newValue ?? ''));
    addEventListener('storage', onStorage);
    return () => removeEventListener('storage', onStorage);
  }, [storageKey]);
  function saveDraft(typed: string): void {
    setText(typed);
    // Text that is too long to send could also be too long for the browser's storage.
    if (typed.trim()) localStorage.setItem(storageKey, typed.slice(0, limits.contentBytes));
    else localStorage.removeItem(storageKey);
  }
  return [text, saveDraft];
}
