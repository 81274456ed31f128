// Formats times in the user's time zone and language.
import { DAY } from '../../protocol/time.ts';

const formatter = (options: Intl.DateTimeFormatOptions): ((at: number) => string) =>
  new Intl.DateTimeFormat(undefined, options).format;

export const formatTime = formatter({ timeStyle: 'short' });
export const formatFullDateTime = formatter({ dateStyle: 'full', timeStyle: 'medium' });
export const formatShortDate = formatter({ month: 'short', day: 'numeric' });
const dateThisYear = formatter({ weekday: 'long', month: 'long', day: 'numeric' });
export const formatDate = formatter({ dateStyle: 'long' });

export const isSameDay = (a: number, b: number): boolean => new Date(a).toDateString() === new Date(b).toDateString();

export function formatDay(at: number, now = Date.now()): string {
  if (isSameDay(at, now)) return 'Today';
  if (isSameDay(at, now - DAY)) return 'Yesterday';
  return new Date(at).getFullYear() === new Date(now).getFullYear() ? dateThisYear(at) : formatDate(at);
}

/** The time, and also the date unless it is today. */
export const formatDateTime = (at: number): string =>
  isSameDay(at, Date.now()) ? formatTime(at) : `${formatShortDate(at)}, ${formatTime(at)}`;
