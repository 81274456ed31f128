import { z } from 'zod';

const MAX_HANDLE_LENGTH = 32;

/** The name under which the relay's notices appear. Nobody can take it. */
export const RELAY_HANDLE = 'wilco';

/** A handle as people type it: with or without `@`, in any case. */
export const normalizeHandle = (typed: string): string => typed.trim().replace(/^@/, '').toLowerCase();

/** Turns any name into a valid handle, or returns `fallback` if the name has no usable characters. */
export function toHandle(name: string, fallback: string): string {
  const plain = name
    .slice(0, 4 * MAX_HANDLE_LENGTH)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase();
  const joined = plain.replace(/[^a-z0-9_]+/g, '-').replace(/^[-_]+/, '');
  return joined.slice(0, MAX_HANDLE_LENGTH).replace(/[-_]+$/, '') || fallback;
}

/** `wanted`, or the first of `wanted-2`, `wanted-3`… that is free. */
export function freeHandle(wanted: string, isTaken: (handle: string) => boolean): string {
  let handle = wanted;
  for (let n = 2; isTaken(handle); n++) handle = `${wanted.slice(0, MAX_HANDLE_LENGTH - 1 - String(n).length)}-${n}`;
  return handle;
}

export const handleSchema = z
  .string()
  .overwrite(normalizeHandle)
  .refine((handle) => toHandle(handle, 'name') === handle, {
    error: ({ input }) =>
      `a handle has up to ${MAX_HANDLE_LENGTH} letters, digits, - and _, and begins and ends with a letter or digit. Try "${toHandle(String(input), 'name')}".`,
  });
