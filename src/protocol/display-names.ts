// A removed member's handle is free for anyone to take, so wherever their name is shown it is marked: "bo (removed)".
// A result keeps the plain handles for scripts, and has the marked ones beside them in `displayNames`.
import { z } from 'zod';
import type { Directory } from './directory.ts';

const REMOVED_MARK = ' (removed)';

/** No handle has a space, so a marked name never equals a handle and never finds a member. */
export const markRemoved = (handle: string): string => handle + REMOVED_MARK;

export const isMarkedRemoved = (name: string): boolean => name.endsWith(REMOVED_MARK);

/** The agent to name in a suggested command. */
export const agentArgument = (name: string): string => (isMarkedRemoved(name) ? 'AGENT' : name);

export const displayNames = z
  .record(z.string(), z.union([z.string(), z.array(z.string())]))
  .optional()
  .describe(
    'Set if a handle here is a removed member\'s: the fields with handles, as they are shown, such as {"from": "bo (removed)"}.',
  );

type Handles<Keys> = { [Field in keyof Keys]: Keys[Field] extends string ? string : Keys[Field] };
type Names<Keys> = Handles<Keys> & { displayNames?: Handles<Keys> };

/** Turns fields that hold keys into fields that hold handles, and adds `displayNames` if any is a removed member's. */
export function namesOf<Keys extends Record<string, string | string[]>>(directory: Directory, keys: Keys): Names<Keys> {
  const convert = (toName: (pubkey: string) => string): Handles<Keys> =>
    Object.fromEntries(
      Object.entries(keys).map(([field, it]) => [field, typeof it === 'string' ? toName(it) : it.map(toName)]),
    ) as Handles<Keys>;
  const hasRemoved = Object.values(keys)
    .flat()
    .some((pubkey) => directory.wasRemoved(pubkey));
  return {
    ...convert((pubkey) => directory.nameOf(pubkey)),
    ...(hasRemoved && { displayNames: convert((pubkey) => directory.displayNameOf(pubkey)) }),
  };
}

const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/** A copy of a result in which, at every depth, the display names have replaced the plain handles. */
export function withDisplayNames<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(withDisplayNames) as Value;
  if (!isPlainObject(value)) return value;
  const { displayNames: marked, ...rest } = value;
  const fields = Object.entries(isPlainObject(marked) ? { ...rest, ...marked } : value);
  return Object.fromEntries(fields.map(([field, it]) => [field, withDisplayNames(it)])) as Value;
}

/** Says whom a message's mentions meant, because its text is shown unchanged. */
export const describeRemovedMentions = (handles: string[]): string =>
  `mentions ${handles.map((handle) => markRemoved(`@${handle}`)).join(', ')}`;
