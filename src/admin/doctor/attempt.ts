// Failures as values, since to a doctor a failure is a fact like any other.
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { Unchecked } from './check.ts';

export const failed = (outcome: unknown): outcome is WilcoError => outcome instanceof WilcoError;

export async function attempt<Value>(get: () => Value | Promise<Value>): Promise<Value | WilcoError> {
  try {
    return await get();
  } catch (cause) {
    if (cause instanceof Unchecked) throw cause;
    return failed(cause) ? cause : new WilcoError('error', messageOf(cause), { cause });
  }
}

/** Gives up the check if this fails. */
export async function needed<Value>(get: () => Value | Promise<Value>, why: string): Promise<Value> {
  const outcome = await attempt(get);
  if (failed(outcome)) throw new Unchecked(why);
  return outcome;
}

/** Those that can be read. The check on files names the others. */
export async function readable<Value>(ids: string[], read: (id: string) => Value | undefined): Promise<Value[]> {
  const outcomes = await Promise.all(ids.map((id) => attempt(() => read(id))));
  return outcomes.flatMap((outcome) => (outcome === undefined || failed(outcome) ? [] : [outcome as Value]));
}

/** Lets all who need something share one look at it. */
export function once<Value>(get: () => Promise<Value>): () => Promise<Value> {
  let kept: Promise<Value> | undefined;
  return () => {
    kept ??= get();
    return kept;
  };
}
