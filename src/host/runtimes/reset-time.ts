// Parses the time at which a limit resets from a provider's error.
import { DAY, HOUR, MINUTE, SECOND } from '../../protocol/time.ts';

/** A time further away than a monthly limit must have been misread. */
const MAX_WAIT_MS = 32 * DAY;
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: SECOND };

const RESET_PHRASE = /(?:resets?|resumes?|retry|try again)/.source;
const AMOUNT = /(\d+(?:\.\d+)?) ?(d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])/gi;
const SPAN = new RegExp(`${RESET_PHRASE}(?: in | after |_?delay\\W+)((?:${AMOUNT.source}(?:,? and |,? )?)+)`, 'i');
const SECONDS = /(?:retry[ _-]?after|resets?_in_seconds)\W+(\d{1,7})\b/i;
const EPOCH = /(?:\||resets?_?at\W+)(\d{10})(?:\d{3})?\b/i;
const ISO = new RegExp(`${RESET_PHRASE}\\D{0,20}(\\d{4}-\\d\\d-\\d\\dT[\\d:.]+(?:Z|[+-]\\d\\d:\\d\\d))`, 'i');
const DATE = `(?<month>${MONTHS.join('|')})[a-z]* (?<day>\\d\\d?)(?:st|nd|rd|th)?,?(?: \\d{4},?)?(?: at)? `;
const TIME = /(?<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?<minute>\d\d))?\s?(?<half>[ap]m)?/.source;
const CLOCK = new RegExp(`${RESET_PHRASE}(?: at| on)? (?:${DATE})?${TIME}(?: ?\\(?(?<zone>UTC|\\w+/[\\w/+-]+))?`, 'i');

const parseDuration = (text: string): number =>
  [...text.matchAll(AMOUNT)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS[unit.charAt(0).toLowerCase()] ?? 0),
    0,
  );

/** The local time in a zone, as if it were UTC. An unknown zone is treated as the host's. */
function wallTime(now: number, zone: string | undefined): Date {
  const timeZone = ['UTC', ...Intl.supportedValuesOf('timeZone')].find((known) => known === zone);
  return new Date(`${new Date(now).toLocaleString('sv-SE', { timeZone }).replace(' ', 'T')}Z`);
}

function parseClockTime({ month, day, hour, minute = '0', half, zone }: Record<string, string>, now: number): number {
  const wall = wallTime(now, zone);
  const due = new Date(wall);
  due.setUTCHours(half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour), Number(minute), 0);
  if (month) due.setUTCMonth(MONTHS.indexOf(month.toLowerCase()), Number(day));
  // A time that has only just passed means that the reset is late, not that it is tomorrow or next year.
  if (due.getTime() < wall.getTime() - HOUR) {
    if (month) due.setUTCFullYear(due.getUTCFullYear() + 1);
    else due.setUTCDate(due.getUTCDate() + 1);
  }
  return now + due.getTime() - wall.getTime();
}

/** Null if the text has no future time. */
export function parseResetTime(text: string, now: number): number | null {
  const clock = CLOCK.exec(text)?.groups;
  const candidates = [
    Number(EPOCH.exec(text)?.[1]) * SECOND,
    Date.parse(ISO.exec(text)?.[1] ?? ''),
    now + parseDuration(SPAN.exec(text)?.[1] ?? ''),
    clock ? parseClockTime(clock, now) : now,
    now + Number(SECONDS.exec(text)?.[1]) * SECOND,
  ];
  return candidates.find((at) => at > now && at <= now + MAX_WAIT_MS) ?? null;
}
