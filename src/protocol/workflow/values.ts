// What a run knows, and how that gets into a text. The relay writes by these rules, and a host checks by them.
import { jsonOf, type NostrEvent, tagValues } from '../event.ts';
import { Kind } from '../kinds.ts';
import { type Mentions, parseMentions } from '../mentions.ts';
import { hookBodySchema } from '../workflows.ts';

/** By their full names, such as `trigger.text`. */
export type Values = Record<string, string>;

const PLACEHOLDER = /\{\{ *((?:trigger|steps)\.[\w.-]+) *\}\}/g;
const LONGEST_VALUE = 16_000;

export const namesInTemplate = (template: string): string[] =>
  [...template.matchAll(PLACEHOLDER)].map(([, name = '']) => name);

const clipped = (value: string): string =>
  value.length <= LONGEST_VALUE ? value : `${value.slice(0, LONGEST_VALUE).replace(/[\ud800-\udbff]$/, '')}…`;

/** One pass, so a value that looks like a placeholder stays as it is. So does a placeholder with no value. */
export const render = (template: string, values: Values): string =>
  template.replace(PLACEHOLDER, (whole, name: string) => clipped(values[name] ?? whole));

/** Whom a text asks is read before any value is in it: a trigger can neither add a mention nor hide one. */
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
      : [[name, clipped(typeof field === 'string' ? field : field === null ? '' : JSON.stringify(field))]];
  });
  return Object.fromEntries(found);
}

/**
 * What follows from the signed event that set a run off: a message, a reaction, or an order to run. Each message waits
 * for this and its filters, so the names are found only if they are needed, and a long text is cut.
 */
export function valuesInEvent(event: NostrEvent, names: () => string[]): Values {
  const { kind, id, content, pubkey, created_at } = event;
  if (kind === Kind.runWorkflow) return valuesInBody(jsonOf(hookBodySchema).safeParse(content).data, names());
  const own: Values =
    kind === Kind.message
      ? { 'trigger.text': clipped(content), 'trigger.message_id': id }
      : { 'trigger.emoji': content, 'trigger.message_id': tagValues(event, 'e').at(-1) ?? '' };
  return { ...own, 'trigger.pubkey': pubkey, 'trigger.timestamp': String(created_at) };
}
