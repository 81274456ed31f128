// Parses disk sizes, and recognizes errors caused by a full disk.
import { messageOf, WilcoError } from './errors.ts';

const UNITS = ['b', 'k', 'm', 'g', 't'];

/** Returns bytes. Each unit is 1024 times the one before, as in `formatSize` and `df -h`. */
export function parseSize(text: string): number {
  const [, amount, unit] = /^(\d{1,15}(?:\.\d+)?)\s*(b|[kmgt](?:i?b)?)$/i.exec(text) ?? [];
  if (unit) return Math.round(Number(amount) * 1024 ** UNITS.indexOf(unit.charAt(0).toLowerCase()));
  if (text === '0') return 0;
  throw new Error(`"${text}" is not a size. Write it with its unit, like 500MB or 2GB.`);
}

/**
 * An error from a worker thread, a database server or git keeps only its message, so this matches on text. SQLite
 * reports a file that exceeds its size limit as an I/O error.
 */
const OUT_OF_SPACE = /\b(ENOSPC|EDQUOT|EFBIG)\b|no space left on device|disk is full|disk I\/O error/i;

export const isOutOfSpace = (error: unknown): boolean =>
  !(error instanceof WilcoError) && OUT_OF_SPACE.test(messageOf(error));
