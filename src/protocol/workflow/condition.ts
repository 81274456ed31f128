// The conditions in `filter` and `if`. They use Buzz's expression syntax, and every value is a string.
import jsep from 'jsep';
import { didYouMean } from '../did-you-mean.ts';
import type { Values } from './values.ts';

type Value = string | number | boolean;
type Read = (name: string) => string;

const isTrue = (value: Value): boolean => !['', '0', 'false'].includes(String(value));

const operators: Record<string, (a: Value, b: Value) => boolean> = {
  '&&': (a, b) => isTrue(a) && isTrue(b),
  '||': (a, b) => isTrue(a) || isTrue(b),
  '==': (a, b) => String(a) === String(b),
  '!=': (a, b) => String(a) !== String(b),
  '<': (a, b) => Number(a) < Number(b),
  '<=': (a, b) => Number(a) <= Number(b),
  '>': (a, b) => Number(a) > Number(b),
  '>=': (a, b) => Number(a) >= Number(b),
};

/** Spreading the text into an array would take many times longer. */
function countCodePoints(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1) count++;
  return count;
}

const functions: Record<string, (...texts: string[]) => Value> = {
  str_contains: (text: string, part: string) => text.includes(part),
  str_starts_with: (text: string, part: string) => text.startsWith(part),
  str_ends_with: (text: string, part: string) => text.endsWith(part),
  str_lower: (text: string) => text.toLowerCase(),
  str_len: countCodePoints,
};

/** Buzz writes `trigger_text` for `trigger.text`. */
function nameOf(node: jsep.CoreExpression): string {
  if (node.type === 'Identifier') return node.name.replace(/^trigger_/, 'trigger.');
  if (node.type !== 'MemberExpression')
    throw new Error('a condition must be one comparison, or several joined by && or ||');
  const key = node.property as jsep.CoreExpression;
  return `${nameOf(node.object as jsep.CoreExpression)}.${key.type === 'Literal' ? key.value : nameOf(key)}`;
}

/** It never short-circuits, so one evaluation finds every mistake and every name in a condition. */
function evaluate(expression: jsep.Expression, read: Read): Value {
  const node = expression as jsep.CoreExpression;
  if (node.type === 'Literal') return node.value === null ? '' : (node.value as Value);
  if (node.type === 'UnaryExpression' && node.operator === '!') return !isTrue(evaluate(node.argument, read));
  if (node.type === 'BinaryExpression') {
    const operate = operators[node.operator];
    if (!operate) throw new Error(`there is no operator ${node.operator}. Use ${Object.keys(operators).join(' ')}`);
    return operate(evaluate(node.left, read), evaluate(node.right, read));
  }
  if (node.type !== 'CallExpression') return read(nameOf(node));
  const name = nameOf(node.callee as jsep.CoreExpression);
  const call = Object.hasOwn(functions, name) ? functions[name] : undefined;
  if (!call) throw new Error(`there is no function ${name}.${didYouMean(name, Object.keys(functions))}`);
  if (call.length !== node.arguments.length)
    throw new Error(`${name} takes ${call.length === 1 ? 'one value' : 'two values'}`);
  return call(...node.arguments.map((argument) => String(evaluate(argument, read))));
}

/** The names of the values that a condition reads. Throws if the condition is invalid. */
export function namesInCondition(condition: string | undefined): string[] {
  const names: string[] = [];
  const note: Read = (name) => {
    names.push(name);
    return '';
  };
  if (condition !== undefined) evaluate(jsep(condition), note);
  return names;
}

/** A missing value counts as the empty string. */
export const conditionIsMet = (condition: string | undefined, values: Values): boolean =>
  condition === undefined || isTrue(evaluate(jsep(condition), (name) => values[name] ?? ''));
