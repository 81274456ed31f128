// Parses a workflow file into its definition, or reports its first mistake with the line number.
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, visit } from 'yaml';
import type { z } from 'zod';
import { didYouMean } from '../did-you-mean.ts';
import { Refusal } from '../errors.ts';
import { byteLength } from '../event.ts';
import { limits } from '../limits.ts';
import { parseYaml } from '../yaml.ts';
import { namesInCondition } from './condition.ts';
import { type Definition, definitionSchema, filterOf, type Step, templateOf } from './definition.ts';
import { namesInTemplate } from './values.ts';

export type Path = PropertyKey[];
type Finding = [Path, string];

interface UnknownName {
  path: Path;
  name: string;
  known: string[];
}

export interface ParsedWorkflow {
  definition: Definition;
  warnings: string[];
  /** Prefixes a remark about one value with that value's line and key. */
  at(path: Path, remark: string): string;
}

/** Each takes a search for what was meant, and nobody reads more. */
export const MAX_WARNINGS = 20;

/** A message quotes the file, where one key or value can be as long as the whole. */
const shorten = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length)}…` : text);

const EVENT_FIELDS = ['author', 'pubkey', 'channel_id', 'message_id', 'timestamp'];
const FIELDS = {
  message_posted: ['text', ...EVENT_FIELDS],
  reaction_added: ['emoji', ...EVENT_FIELDS],
  schedule: ['channel_id', 'timestamp'],
};

/** The position of a value's key or, if the value is missing, of its nearest parent. */
function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1)) : undefined;
  const node = pair?.key ?? document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}

/** Finds a YAML syntax error, or valid YAML that would not mean what the author intended. */
function findYamlMistake(document: Document): [number, string] | undefined {
  const [error] = document.errors;
  if (error) {
    const needsQuotes = error.code === 'BAD_SCALAR_START' || error.code === 'BLOCK_AS_IMPLICIT_KEY';
    const advice = needsQuotes ? '. A text that begins with @ or ` or contains ": " needs quotes' : '';
    return [error.pos[0], error.message + advice];
  }
  let yamlMistake: [number, string] | undefined;
  visit(document, {
    Alias(_, { range }) {
      yamlMistake ??= [range?.[0] ?? 0, 'a workflow cannot use YAML aliases. A text that begins with * needs quotes'];
    },
    Pair(_, { key, value }) {
      if (isMap(key)) yamlMistake ??= [key.range?.[0] ?? 0, 'a text that begins with {{ needs quotes'];
      if (isSeq(key)) yamlMistake ??= [key.range?.[0] ?? 0, 'a text that begins with [ needs quotes'];
      const isCut = isScalar(value) && value.type === 'PLAIN' && /^\S/.test(value.comment ?? '');
      if (isCut && isScalar(key) && ['text', 'topic'].includes(String(key.value)))
        yamlMistake ??= [
          key.range?.[0] ?? 0,
          `#${value.comment} would be dropped as a comment. Put the text in quotes`,
        ];
    },
  });
  return yamlMistake;
}

const SHAPES: Record<string, string> = { string: 'one value', array: 'a list, with a - before each item' };

function typeErrorMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'invalid_type') return undefined;
  return issue.input === undefined ? 'it is missing' : `it must be ${SHAPES[issue.expected] ?? 'lines of key: value'}`;
}

/** An unknown key is reported first, because it is often a misspelling of the missing key. */
function firstFinding({ issues }: z.ZodError): Finding {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as z.core.$ZodIssue);
  return [[...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])], issue.message];
}

/** Reports each name that neither the trigger nor an earlier step can provide. */
function unknownNames({ trigger: { on } }: Definition, before: Step[], path: Path, names: string[]): UnknownName[] {
  const known = [
    ...(on === 'webhook' ? [] : FIELDS[on].map((field) => `trigger.${field}`)),
    ...before.flatMap(({ id, action }) => (action === 'send_message' ? `steps.${id}.output.message_id` : [])),
  ];
  return [...new Set(names)]
    .filter((name) => !known.includes(name) && !(on === 'webhook' && name.startsWith('trigger.')))
    .map((name) => ({ path, name, known }));
}

function describeUnknown({ path, name, known }: UnknownName): Finding {
  const advice = didYouMean(name, known) || ' Write a field as trigger.NAME, and put text in quotes';
  return [path, `there is no value ${shorten(name, 100)}.${advice}`];
}

function findMistakes(definition: Definition): Finding[] {
  const { trigger, steps } = definition;
  const hasMessage = trigger.on === 'message_posted' || trigger.on === 'reaction_added';
  const inCondition = (before: Step[], path: Path, condition: string | undefined): Finding[] =>
    unknownNames(definition, before, path, namesInCondition(condition)).slice(0, 1).map(describeUnknown);
  const inStep = (step: Step, index: number): Finding[] => {
    const before = steps.slice(0, index);
    const replies = step.action === 'send_message' && step.reply_in_thread;
    const when = (isWrong: unknown, key: string, remark: string): Finding[] =>
      isWrong ? [[['steps', index, key], remark]] : [];
    return [
      ...when(
        before.some(({ id }) => id === step.id),
        'id',
        `another step is called ${step.id}`,
      ),
      ...when(replies && !hasMessage, 'reply_in_thread', `a ${trigger.on} trigger has no message to reply to`),
      ...when(replies && step.channel, 'channel', 'leave this out, because a reply goes in the channel of its thread'),
      ...when(
        step.action === 'add_reaction' && !hasMessage,
        'action',
        `a ${trigger.on} trigger has no message to react to`,
      ),
      ...inCondition(before, ['steps', index, 'if'], step.if),
    ];
  };
  return [...inCondition([], ['trigger', 'filter'], filterOf(trigger)), ...steps.flatMap(inStep)];
}

/** `mistake` begins with its line number. */
const invalidAt = (mistake: string): Refusal =>
  new Refusal('invalid', shorten(mistake, 500), undefined, { reason: 'invalid_workflow' });

export function parseWorkflow(source: string): ParsedWorkflow {
  if (byteLength(source) > limits.workflowBytes)
    throw new Refusal('invalid', `a workflow file can be at most ${limits.workflowBytes / 1024} KiB`);
  const lines = new LineCounter();
  const document = parseYaml(source, lines);
  const lineAt = (offset: number): string => `line ${Math.max(1, lines.linePos(offset).line)}`;
  const at: ParsedWorkflow['at'] = (path, remark) =>
    `${lineAt(offsetOf(document, path))}: ${shorten(path.findLast((key) => typeof key === 'string') ?? 'the file', 64)}: ${remark}`;

  const yamlMistake = findYamlMistake(document);
  if (yamlMistake) throw invalidAt(`${lineAt(yamlMistake[0])}: ${yamlMistake[1]}`);
  const parsed = definitionSchema.safeParse(document.toJS(), { error: typeErrorMessage });
  if (!parsed.success) throw invalidAt(at(...firstFinding(parsed.error)));
  const definition = parsed.data;
  const [mistake] = findMistakes(definition);
  if (mistake) throw invalidAt(at(...mistake));

  const unknown = definition.steps.flatMap((step, index, steps) => {
    const path = ['steps', index, step.action === 'send_message' ? 'text' : 'topic'];
    return unknownNames(definition, steps.slice(0, index), path, namesInTemplate(templateOf(step)));
  });
  return { definition, at, warnings: unknown.slice(0, MAX_WARNINGS).map((it) => at(...describeUnknown(it))) };
}
