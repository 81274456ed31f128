// What a workflow file may hold.
import { Cron } from 'croner';
import { z } from 'zod';
import { messageOf } from '../errors.ts';
import { limits } from '../limits.ts';
import { didYouMean } from '../nearest.ts';
import { MINUTE, parseDuration } from '../time.ts';
import { holds, namesInCondition } from './condition.ts';
import { namesInTemplate, type Values } from './values.ts';

const text = z.string().regex(/\S/, 'it is empty. A value that begins with # needs quotes');
const flag = z.stringbool({ error: 'it is true or false' });

/** Turns what a reader throws into an issue. */
const readBy = <Value>(read: (typed: string) => Value): z.ZodType<Value, string> =>
  text.max(1000).transform((typed, context) => {
    try {
      return read(typed.trim());
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  });

/** A misspelt key would otherwise change what a workflow does, unseen. */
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

const condition = readBy((typed) => {
  namesInCondition(typed);
  return typed;
}).optional();

function cron(typed: string): string {
  if (!/^(@\w+|\S+(\s+\S+){4})$/.test(typed)) throw new Error('it has five fields: minute, hour, day, month, weekday');
  if (!new Cron(typed).nextRun()) throw new Error('that time never comes');
  return typed;
}

function interval(typed: string): number {
  if (parseDuration(typed) < MINUTE) throw new Error('the shortest is 60s');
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
      cron: readBy(cron).optional(),
      interval: readBy(interval).optional(),
      timezone: readBy(timezone).default('UTC'),
    }).refine((it) => (it.cron === undefined) !== (it.interval === undefined), 'give either cron or interval'),
  ],
  oneOf('trigger', 'on', 'message_posted, reaction_added, schedule or webhook'),
);

const common = {
  id: z.string().regex(/^\w{1,64}$/, 'it has 1 to 64 letters, digits and _'),
  name: text.optional(),
  if: condition,
  /** Buzz's. No step here takes any time. */
  timeout_secs: text.optional(),
};

const step = z.discriminatedUnion(
  'action',
  [
    fields({
      ...common,
      action: z.literal('send_message'),
      text,
      channel: text.trim().max(200).optional(),
      reply_in_thread: flag.default(false),
      notify: flag.default(true),
    }),
    fields({ ...common, action: z.literal('add_reaction'), emoji: text.trim().max(64) }),
    fields({ ...common, action: z.literal('set_channel_topic'), topic: text }),
    fields({ ...common, action: z.literal('delay'), duration: readBy(parseDuration) }),
  ],
  oneOf('action', 'action', 'send_message, add_reaction, set_channel_topic or delay'),
);

export const definitionSchema = fields({
  name: text.trim().regex(/^\P{Cc}{1,100}$/u, 'it has at most 100 characters, on one line'),
  description: z.string().max(1000).optional(),
  enabled: flag.default(true),
  trigger,
  steps: z.array(step).min(1).max(limits.workflowSteps),
});

export type Definition = z.output<typeof definitionSchema>;
export type Trigger = Definition['trigger'];
export type Step = Definition['steps'][number];

export const filterOf = (on: Trigger): string | undefined => (on.on === 'schedule' ? undefined : on.filter);

export const templateOf = (step: Step): string =>
  step.action === 'send_message' ? step.text : step.action === 'set_channel_topic' ? step.topic : '';

/** Every value that a workflow reads. */
export const namesIn = ({ trigger, steps }: Definition): string[] => [
  ...namesInCondition(filterOf(trigger)),
  ...steps.flatMap((step) => [...namesInCondition(step.if), ...namesInTemplate(templateOf(step))]),
];

/** Keyboards differ in whether they mark an emoji as one. */
const unmarked = (emoji: string | undefined): string | undefined => emoji?.replaceAll('\ufe0f', '').trim();

export function fires(trigger: Trigger, values: Values): boolean {
  const wanted = trigger.on === 'reaction_added' ? unmarked(trigger.emoji) : undefined;
  return (wanted === undefined || wanted === unmarked(values['trigger.emoji'])) && holds(filterOf(trigger), values);
}

/** Null unless it is a schedule. */
export function nextTime(trigger: Trigger, after: number): number | null {
  if (trigger.on !== 'schedule') return null;
  const { cron, interval = 0, timezone } = trigger;
  return cron === undefined
    ? after + interval
    : (new Cron(cron, { timezone }).nextRun(new Date(after))?.getTime() ?? null);
}
