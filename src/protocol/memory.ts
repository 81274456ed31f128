// An agent's memory (kind 30174): entries that only it and its owner can read. The relay cannot even see the slugs.

import { WilcoError } from './errors.ts';

/** The entry that is put at the start of each session in which the agent works for its owner. */
export const CORE_SLUG = 'core';

const SLUG = /^mem(\/[a-z0-9][a-z0-9_-]{0,63})+$/;
const MAX_SLUG_LENGTH = 255;

export interface MemoryEntry {
  slug: string;
  value: string;
  /** When the entry was last written, in Unix milliseconds. */
  at: number;
  /** Who wrote it last. */
  by: 'agent' | 'owner';
}

export const isSlug = (slug: string): boolean =>
  slug === CORE_SLUG || (slug.length <= MAX_SLUG_LENGTH && SLUG.test(slug));

/** Normalizes a slug as people type it: in any case, and with or without `mem/`. */
export function toSlug(typed: string): string {
  const plain = typed.trim().toLowerCase();
  const slug = plain === CORE_SLUG || plain.startsWith('mem/') ? plain : `mem/${plain}`;
  if (isSlug(slug)) return slug;
  const form = "core, or words of up to 64 letters, digits, '-' and '_' joined by '/', like deploy/staging";
  throw new WilcoError('user_error', `"${typed.slice(0, 100)}" is not a slug. Write ${form}.`);
}
