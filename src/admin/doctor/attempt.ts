// Turns errors into values, because the doctor reports an error like any other observation.
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { Unchecked } from './check.ts';

export const failed = (result: unknown): result is WilcoError => result instanceof WilcoError;

export async function attempt<Value>(get: () => Value | Promise<Value>): Promise<Value | WilcoError> {
  try {
    return await get();
  } catch (cause) {
    if (cause instanceof Unchecked) throw cause;
    return failed(cause) ? cause : new WilcoError('error', messageOf(cause), { cause });
  }
}

/** Returns the result of `get`. If `get` fails, the current check is skipped with this reason. */
export async function needed<Value>(get: () => Value | Promise<Value>, reason: string): Promise<Value> {
  const result = await attempt(get);
  if (failed(result)) throw new Unchecked(reason);
  return result;
}

/** Returns the items that can be read. The `files` check reports the others. */
export async function readable<Value>(ids: string[], read: (id: string) => Value | undefined): Promise<Value[]> {
  const results = await Promise.all(ids.map((id) => attempt(() => read(id))));
  return results.flatMap((result) => (result === undefined || failed(result) ? [] : [result as Value]));
}

/** Lets all checks share the result of one call. */
export function once<Value>(get: () => Promise<Value>): () => Promise<Value> {
  let cached: Promise<Value> | undefined;
  return () => {
    cached ??= get();
    return cached;
  };
}
