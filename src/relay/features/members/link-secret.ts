import { timingSafeEqual } from 'node:crypto';
import { Refusal } from '../../../protocol/errors.ts';
import type { Link } from '../../../store/link-records.ts';

/** A sign-in link that was created with its secret's hash is given only to a caller who has the same hash. */
export function requireSecret({ secretHash }: Link, given: string | undefined): void {
  if (secretHash === undefined) return;
  if (given !== undefined && timingSafeEqual(Buffer.from(given), Buffer.from(secretHash))) return;
  throw new Refusal(
    'restricted',
    'The part of the link after the # is wrong',
    'The link still works: copy all of it, and try again.',
    { reason: 'wrong_secret' },
  );
}
