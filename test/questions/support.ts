import { readForm } from '../../src/host/runtimes/acp/elicitation-form.ts';
import type { Question } from '../../src/protocol/questions.ts';

export function formOf(properties: Record<string, unknown>, required: string[] = [], text = 'Tell me.'): Question {
  const form = readForm({ type: 'object', properties, required });
  if ('problem' in form) throw new Error(form.problem);
  return { kind: 'form', text, fields: form.fields };
}

const optionsOf = (...labels: string[]) => labels.map((label) => ({ const: label, title: label }));

/** As Claude's question tool sends it. */
export const colour = formOf(
  {
    question_0: { type: 'string', title: 'Colour', oneOf: optionsOf('Red', 'Dark blue') },
    question_0_custom: { type: 'string', title: 'Other' },
  },
  [],
  'Which colour?',
);

/** As an MCP server might send it. */
export const deployment = formOf(
  {
    region: { type: 'string', enum: ['eu', 'us'], enumNames: ['Europe', 'America'] },
    checks: { type: 'array', items: { anyOf: optionsOf('Lint', 'Tests', 'Slow, flaky') }, maxItems: 2 },
    replicas: { type: 'integer', minimum: 1, maximum: 5, default: 2 },
    notify: { type: 'boolean' },
    constructor: { type: 'string', maxLength: 5 },
  },
  ['region'],
);
