// A run's values, and how they are filled into a text. The relay renders with these rules, and a host verifies with
// them.
import { jsonOf, type NostrEvent, tagValues } from '../event.ts';
import { Kind } from '../kinds.ts';
import { type Mentions, parseMentions } from '../mentions.ts';
import { hookBodySchema } from '../workflows.ts';

/** By their full names, such as `trigger.text`. */
export type Values = Record<string, string>;

const PLACEHOLDER = /\{\{ *((?:trigger|steps)\.[\w.-]+) *\}\}/g;
const MAX_VALUE_LENGTH = 16_000;

export const namesInTemplate = (template: string): string[] =>
  [...template.matchAll(PLACEHOLDER)].map(([, name = '']) => name);

const truncate = (value: string): string =>
  value.length <= MAX_VALUE_LENGTH ? value : `${value.slice(0, MAX_VALUE_LENGTH).replace(/[\ud800-\udbff]$/, '')}…`;

/**
 * Uses one pass, so a value that looks like a placeholder is not expanded. A placeholder with no value is left as is.
 */
export const render = (template: string, values: Values): string =>
  template.replace(PLACEHOLDER, (placeholder, name: string) => truncate(values[name] ?? placeholder));

/** Mentions are read before any value is filled in, so a trigger can neither add a mention nor hide one. */
export const withoutValues = (template: string): string => template.replace(PLACEHOLDER, '…');

export const mentionsIn = (template: string): Mentions => parseMentions(withoutValues(template));

function fieldOf(body: unknown, path: string[]): unknown {
  const step = (value: unknown, key: string): unknown =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
  return path.reduce(step, body);
}

/** The fields of a webhook's body that have these names. */
export function valuesInBody(body: unknown, names: string[]): Values {
  const found = names.flatMap((name) => {
    const [source, ...path] = name.split('.');
    const field = source === 'trigger' ? fieldOf(body, path) : undefined;
    return field === undefined
      ? []
      : [[name, truncate(typeof field === 'string' ? field : field === null ? '' : JSON.stringify(field))]];
  });
  return Object.fromEntries(found);
}

/**
 * The values that come from the signed event that triggered a run: a message, a reaction, or a request to run. Every
 * message waits for this and for the filters, so `names` is called only when needed, and a long text is truncated.
 */
export function valuesInEvent(event: NostrEvent, names: () => string[]): Values {
  const { kind, id, content, pubkey, created_at } = event;
  if (kind === Kind.runWorkflow) return valuesInBody(jsonOf(hookBodySchema).safeParse(content).data, names());
  const own: Values =
    kind === Kind.message
      ? { 'trigger.text': truncate(content), 'trigger.message_id': id }
      : { 'trigger.emoji': content, 'trigger.message_id': tagValues(event, 'e').at(-1) ?? '' };
  return { ...own, 'trigger.pubkey': pubkey, 'trigger.timestamp': String(created_at) };
}
