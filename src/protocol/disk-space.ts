// Space on a disk: how a size is written, and how a full disk shows.
import { messageOf, WilcoError } from './errors.ts';

const UNITS = ['b', 'k', 'm', 'g', 't'];

/** In bytes. Each unit is 1024 of the last, as in `formatSize` and `df -h`. */
export function parseSize(text: string): number {
  const [, amount, unit] = /^(\d{1,15}(?:\.\d+)?)\s*(b|[kmgt](?:i?b)?)$/i.exec(text) ?? [];
  if (unit) return Math.round(Number(amount) * 1024 ** UNITS.indexOf(unit.charAt(0).toLowerCase()));
  if (text === '0') return 0;
  throw new Error(`"${text}" is not a size. Write it with its unit, like 500MB or 2GB.`);
}

/** Only the words outlast the way from a thread, a server or git. SQLite calls a file over its limit an I/O error. */
const SIGNS = /\b(ENOSPC|EDQUOT|EFBIG)\b|no space left on device|disk is full|disk I\/O error/i;

export const isOutOfSpace = (error: unknown): boolean => !(error instanceof WilcoError) && SIGNS.test(messageOf(error));
