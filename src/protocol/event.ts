import { utf8ToBytes } from '@noble/hashes/utils.js';
import { z } from 'zod';
import { sha256Hex } from '#crypto';

const hex = (length: number): z.ZodString =>
  z.string().regex(new RegExp(`^[0-9a-f]{${length}}$`), `must be ${length} lowercase hex digits`);

export const hex64 = hex(64);
export const hex128 = hex(128);

export const eventSchema = z.object({
  id: hex64,
  pubkey: hex64,
  created_at: z.int().nonnegative(),
  kind: z.int().min(0).max(65535),
  tags: z.array(z.array(z.string())),
  content: z.string(),
  sig: hex128,
});

export type NostrEvent = z.infer<typeof eventSchema>;
export type Tag = string[];
/** An unsigned event, with no author or time yet. */
export type Template = Pick<NostrEvent, 'kind' | 'tags' | 'content'>;

type Tagged = Pick<NostrEvent, 'tags'>;

export const findTag = (event: Tagged, name: string): Tag | undefined => event.tags.find((tag) => tag[0] === name);

export const tagValue = (event: Tagged, name: string): string | undefined => findTag(event, name)?.[1];

export const tagValues = (event: Tagged, name: string): string[] =>
  event.tags.flatMap(([key, value]) => (key === name && value !== undefined ? [value] : []));

export const digest: (text: string) => string = sha256Hex;

export const byteLength = (text: string): number => utf8ToBytes(text).length;

/** The id that NIP-01 gives an event. */
export const eventId = (event: Omit<NostrEvent, 'id' | 'sig'>): string =>
  digest(JSON.stringify([0, event.pubkey, event.created_at, event.kind, event.tags, event.content]));

const jsonSchema = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch (error) {
    context.addIssue(`not JSON (${(error as SyntaxError).message})`);
    return z.NEVER;
  }
});

/** Building a schema takes longer than parsing a small file with it. */
const jsonSchemas = new WeakMap<z.ZodType, z.ZodType>();

/** Wraps a schema so that it takes JSON text, and reports broken JSON like any other issue. */
export function jsonOf<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>, string> {
  if (!jsonSchemas.has(schema)) jsonSchemas.set(schema, jsonSchema.pipe(schema));
  return jsonSchemas.get(schema) as z.ZodType<z.output<Schema>, string>;
}
