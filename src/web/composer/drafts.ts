import { useEffect, useState } from 'react';
import { limits } from '../../protocol/limits.ts';
import type { Place } from '../conversation/timeline.ts';

const itemOf = ({ channel, thread }: Place): string => `wilco.draft.${thread ?? channel}`;

export const hasDraft = (place: Place): boolean => localStorage.getItem(itemOf(place)) !== null;

/** What is typed and not sent, kept in this browser for each channel and thread. */
export function useDraft(place: Place): [string, (text: string) => void] {
  const item = itemOf(place);
  const [text, setText] = useState(() => localStorage.getItem(item) ?? '');
  // Another tab's older copy would overwrite this one at its next key, or be sent a second time.
  useEffect(() => {
    const follow = ({ key, newValue }: StorageEvent): void => void (key === item && setText(newValue ?? ''));
    addEventListener('storage', follow);
    return () => removeEventListener('storage', follow);
  }, [item]);
  function keep(typed: string): void {
    setText(typed);
    // What is too long to send could also be too long for the browser's storage.
    if (typed.trim()) localStorage.setItem(item, typed.slice(0, limits.contentBytes));
    else localStorage.removeItem(item);
  }
  return [text, keep];
}
