// The schema of a workflow file.
import { Cron } from 'croner';
import { z } from 'zod';
import { didYouMean } from '../did-you-mean.ts';
import { messageOf } from '../errors.ts';
import { limits } from '../limits.ts';
import { MINUTE, parseDuration } from '../time.ts';
import { conditionIsMet, namesInCondition } from './condition.ts';
import { namesInTemplate, type Values } from './values.ts';

const text = z.string().regex(/\S/, 'it is empty. A value that begins with # needs quotes');
const atMost = (length: number): [number, string] => [length, `it can have at most ${length} characters`];
const flag = z.stringbool({ error: 'it must be true or false' });

/** Parses a string with `read`, and turns anything that `read` throws into a validation issue. */
const parsedWith = <Value>(read: (typed: string) => Value): z.ZodType<Value, string> =>
  text.max(...atMost(1000)).transform((typed, context) => {
    try {
      return read(typed.trim());
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  });

/** Rejects unknown keys. Otherwise a misspelt key would silently change what a workflow does. */
const fields = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `there is no such key here.${didYouMean(issue.keys[0] ?? '', Object.keys(shape))}`
        : undefined,
  });

const oneOf = (what: string, key: string, choices: string): { error: z.core.$ZodErrorMap<z.core.$ZodIssue> } => ({
  error: ({ code, input }) => {
    if (code !== 'invalid_union') return undefined;
    const typed = Reflect.get(input as object, key);
    return `${typeof typed === 'string' ? `Wilco has no ${what} "${typed}"` : 'it is missing'}. Use ${choices}`;
  },
});

const condition = parsedWith((typed) => {
  namesInCondition(typed);
  return typed;
}).optional();

function cron(typed: string): string {
  if (!/^(@\w+|\S+(\s+\S+){4})$/.test(typed))
    throw new Error('it must have five fields: minute, hour, day, month, weekday');
  if (!new Cron(typed).nextRun()) throw new Error('that time never comes');
  return typed;
}

function interval(typed: string): number {
  if (parseDuration(typed) < MINUTE) throw new Error('it must be at least 60s');
  return parseDuration(typed);
}

const timezone = (timeZone: string): string => new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;

const trigger = z.discriminatedUnion(
  'on',
  [
    fields({ on: z.literal('message_posted'), filter: condition }),
    fields({ on: z.literal('reaction_added'), filter: condition, emoji: text.optional() }),
    fields({ on: z.literal('webhook'), filter: condition }),
    fields({
      on: z.literal('schedule'),
      cron: parsedWith(cron).optional(),
      interval: parsedWith(interval).optional(),
      timezone: parsedWith(timezone).default('UTC'),
    }).refine((it) => (it.cron === undefined) !== (it.interval === undefined), 'give either cron or interval'),
  ],
  oneOf('trigger', 'on', 'message_posted, reaction_added, schedule or webhook'),
);

const common = {
  id: z.string().regex(/^\w{1,64}$/, 'it must have 1 to 64 letters, digits and _'),
  name: text.optional(),
  if: condition,
  /** Accepted for compatibility with Buzz, and ignored: no step in Wilco can time out. */
  timeout_secs: text.optional(),
};

const step = z.discriminatedUnion(
  'action',
  [
    fields({
      ...common,
      action: z.literal('send_message'),
      text,
      channel: text
        .trim()
        .max(...atMost(200))
        .optional(),
      reply_in_thread: flag.default(false),
      notify: flag.default(true),
    }),
    fields({ ...common, action: z.literal('add_reaction'), emoji: text.trim().max(...atMost(64)) }),
    fields({ ...common, action: z.literal('set_channel_topic'), topic: text }),
    fields({ ...common, action: z.literal('delay'), duration: parsedWith(parseDuration) }),
  ],
  oneOf('action', 'action', 'send_message, add_reaction, set_channel_topic or delay'),
);

export const definitionSchema = fields({
  name: text.trim().regex(/^\P{Cc}{1,100}$/u, 'it must have at most 100 characters, on one line'),
  description: z
    .string()
    .max(...atMost(1000))
    .optional(),
  enabled: flag.default(true),
  trigger,
  steps: z
    .array(z.unknown())
    .min(1, 'a workflow needs at least one step')
    .max(limits.workflowSteps, `a workflow can have at most ${limits.workflowSteps} steps`)
    .pipe(z.array(step)),
});

export type Definition = z.output<typeof definitionSchema>;
export type Trigger = Definition['trigger'];
export type Step = Definition['steps'][number];

export const filterOf = (on: Trigger): string | undefined => (on.on === 'schedule' ? undefined : on.filter);

export const templateOf = (step: Step): string =>
  step.action === 'send_message' ? step.text : step.action === 'set_channel_topic' ? step.topic : '';

/** The names of all the values that a workflow reads. */
export const namesIn = ({ trigger, steps }: Definition): string[] => [
  ...namesInCondition(filterOf(trigger)),
  ...steps.flatMap((step) => [...namesInCondition(step.if), ...namesInTemplate(templateOf(step))]),
];

/** Some keyboards add a variation selector (U+FE0F) to an emoji, and others do not. */
const normalizeEmoji = (emoji: string | undefined): string | undefined => emoji?.replaceAll('\ufe0f', '').trim();

export function triggerMatches(trigger: Trigger, values: Values): boolean {
  const wanted = trigger.on === 'reaction_added' ? normalizeEmoji(trigger.emoji) : undefined;
  return (
    (wanted === undefined || wanted === normalizeEmoji(values['trigger.emoji'])) &&
    conditionIsMet(filterOf(trigger), values)
  );
}

/** Null unless the trigger is a schedule. */
export function nextScheduledTime(trigger: Trigger, after: number): number | null {
  if (trigger.on !== 'schedule') return null;
  const { cron, interval = 0, timezone } = trigger;
  return cron === undefined
    ? after + interval
    : (new Cron(cron, { timezone }).nextRun(new Date(after))?.getTime() ?? null);
}
