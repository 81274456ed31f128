import { useState } from 'react';
import { limits } from '../../protocol/limits.ts';
import type { Place } from '../chat/timeline.ts';

const itemOf = ({ channel, thread }: Place): string => `wilco.draft.${thread ?? channel}`;

export const hasDraft = (place: Place): boolean => localStorage.getItem(itemOf(place)) !== null;

/** What is typed and not sent, kept in this browser for each channel and thread. */
export function useDraft(place: Place): [string, (text: string) => void] {
  const [text, setText] = useState(() => localStorage.getItem(itemOf(place)) ?? '');
  function keep(typed: string): void {
    setText(typed);
    // What is too long to send could also be too long for the browser's storage.
    if (typed.trim()) localStorage.setItem(itemOf(place), typed.slice(0, limits.contentBytes));
    else localStorage.removeItem(itemOf(place));
  }
  return [text, keep];
}
