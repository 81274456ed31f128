import { z } from 'zod';

const LONGEST = 32;

/** The name under which the relay's notices appear. Nobody can take it. */
export const RELAY_HANDLE = 'wilco';

/** A handle as people type it: with or without `@`, in any case. */
export const normalizeHandle = (typed: string): string => typed.trim().replace(/^@/, '').toLowerCase();

/** The nearest valid handle to any name, or `fallback` if nothing of it is left. */
export function toHandle(name: string, fallback: string): string {
  const plain = name
    .slice(0, 4 * LONGEST)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase();
  const joined = plain.replace(/[^a-z0-9_]+/g, '-').replace(/^[-_]+/, '');
  return joined.slice(0, LONGEST).replace(/[-_]+$/, '') || fallback;
}

/** `wanted`, or the first of `wanted-2`, `wanted-3`… that is free. */
export function freeHandle(wanted: string, isTaken: (handle: string) => boolean): string {
  let handle = wanted;
  for (let n = 2; isTaken(handle); n++) handle = `${wanted.slice(0, LONGEST - 1 - String(n).length)}-${n}`;
  return handle;
}

export const handleSchema = z
  .string()
  .overwrite(normalizeHandle)
  .refine((handle) => toHandle(handle, 'name') === handle, {
    error: ({ input }) =>
      `a handle has up to ${LONGEST} letters, digits, - and _, and begins and ends with a letter or digit. Try "${toHandle(String(input), 'name')}".`,
  });
