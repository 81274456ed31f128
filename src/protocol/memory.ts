// An agent's memory (kind 30174): entries that only it and its owner can read. The relay sees not even their slugs.

import { WilcoError } from './errors.ts';

/** The entry that opens each of the agent's sessions for its owner. */
export const CORE = 'core';

const SLUG = /^mem(\/[a-z0-9][a-z0-9_-]{0,63})+$/;
const SLUG_LENGTH = 255;

export interface MemoryEntry {
  slug: string;
  value: string;
  /** Unix milliseconds. */
  at: number;
  /** Who wrote it last. */
  by: 'agent' | 'owner';
}

export const isSlug = (slug: string): boolean => slug === CORE || (slug.length <= SLUG_LENGTH && SLUG.test(slug));

/** A slug as people type it: in any case, and with or without `mem/`. */
export function toSlug(typed: string): string {
  const plain = typed.trim().toLowerCase();
  const slug = plain === CORE || plain.startsWith('mem/') ? plain : `mem/${plain}`;
  if (isSlug(slug)) return slug;
  const form = "core, or words of up to 64 letters, digits, '-' and '_' joined by '/', like deploy/staging";
  throw new WilcoError('user_error', `"${typed.slice(0, 100)}" is not a slug. Write ${form}.`);
}
