// Turns errors into values, because the doctor reports an error like any other observation.
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { CheckSkipped } from './check.ts';

export const isError = (result: unknown): result is WilcoError => result instanceof WilcoError;

export async function tryCatch<Value>(get: () => Value | Promise<Value>): Promise<Value | WilcoError> {
  try {
    return await get();
  } catch (cause) {
    if (cause instanceof CheckSkipped) throw cause;
    return isError(cause) ? cause : new WilcoError('error', messageOf(cause), { cause });
  }
}

/** Returns the result of `get`. If `get` fails, the current check is skipped with this reason. */
export async function getOrSkipCheck<Value>(get: () => Value | Promise<Value>, reason: string): Promise<Value> {
  const result = await tryCatch(get);
  if (isError(result)) throw new CheckSkipped(reason);
  return result;
}

/** Returns the items that can be read. The `files` check reports the others. */
export async function readAllValid<Value>(ids: string[], read: (id: string) => Value | undefined): Promise<Value[]> {
  const results = await Promise.all(ids.map((id) => tryCatch(() => read(id))));
  return results.flatMap((result) => (result === undefined || isError(result) ? [] : [result as Value]));
}

/** Lets all checks share the result of one call. */
export function memoize<Value>(get: () => Promise<Value>): () => Promise<Value> {
  let cached: Promise<Value> | undefined;
  return () => {
    cached ??= get();
    return cached;
  };
}
