// A run's values, and how they are filled into a text. The relay renders with these rules, and a host verifies with
// them.
import { Refusal } from '../errors.ts';
import { jsonOf, type NostrEvent, tagValues } from '../event.ts';
import { Kind } from '../kinds.ts';
import { limits } from '../limits.ts';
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
export function render(template: string, values: Values): string {
  let length = template.length;
  for (const [placeholder, name = ''] of template.matchAll(PLACEHOLDER))
    length += Math.min((values[name] ?? placeholder).length, MAX_VALUE_LENGTH) - placeholder.length;
  if (length > limits.contentBytes)
    throw new Refusal('invalid', `with its values, the text would be over the limit of ${limits.contentBytes} bytes`);
  return template.replace(PLACEHOLDER, (placeholder, name: string) => truncate(values[name] ?? placeholder));
}

/** Mentions are read before any value is filled in, so a trigger can neither add a mention nor hide one. */
export const withoutValues = (template: string): string => template.replace(PLACEHOLDER, '…');

export const mentionsIn = (template: string): Mentions => parseMentions(withoutValues(template));

function fieldOf(body: unknown, path: string[]): unknown {
  const step = (value: unknown, key: string): unknown =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
  return path.reduce(step, body);
}

/** JSON that is right for as far as a value is kept. A field can be megabytes long, and the rest is left out. */
function startOfJson(field: unknown): string {
  let written = 0;
  return JSON.stringify(field, (_, value: unknown) => {
    if (written > 2 * MAX_VALUE_LENGTH) return undefined;
    written += typeof value === 'string' ? value.length + 1 : 1;
    return value;
  });
}

/** The fields of a webhook's body that have these names. */
export function valuesInBody(body: unknown, names: string[]): Values {
  const values: Values = {};
  let length = 0;
  for (const name of new Set(names)) {
    const [source, ...path] = name.split('.');
    const field = source === 'trigger' ? fieldOf(body, path) : undefined;
    if (field === undefined) continue;
    const value = truncate(typeof field === 'string' ? field : field === null ? '' : startOfJson(field));
    values[name] = value;
    length += value.length;
    if (length > limits.runValueCharacters)
      throw new Refusal('invalid', `a workflow can take at most ${limits.runValueCharacters} characters from a body`);
  }
  return values;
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
