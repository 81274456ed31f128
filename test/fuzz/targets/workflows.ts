// A workflow's file, and the small languages inside it.
import assert from 'node:assert/strict';
import { limits } from '../../../src/protocol/limits.ts';
import { conditionIsMet } from '../../../src/protocol/workflow/condition.ts';
import { filterOf, namesIn, nextScheduledTime } from '../../../src/protocol/workflow/definition.ts';
import { MAX_WARNINGS, parseWorkflow } from '../../../src/protocol/workflow/parse.ts';
import { mentionsIn, namesInTemplate, render, valuesInBody } from '../../../src/protocol/workflow/values.ts';
import { createStarters } from '../../../src/web/workflows/starters.ts';
import { type Target, unlessRefused, words } from '../target.ts';

const NOW = Date.parse('2026-03-28T12:00Z');
const VALUES = { 'trigger.text': `{{trigger.a}} @ada $& ${'İ'.repeat(200)}`, 'trigger.a': 'a' };

const parse = (source: string) => unlessRefused(() => parseWorkflow(source));

const parseTrigger = (trigger: object) =>
  parse(JSON.stringify({ name: 'n', trigger, steps: [{ id: 'a', action: 'delay', duration: '1s' }] }))?.definition
    .trigger;

export const workflowTargets: Target[] = [
  {
    name: 'workflow-file',
    limit: limits.workflowBytes,
    samples: Object.values(createStarters('scout')),
    pieces: [
      ...words(`[ ] { } , " ' # | > \\q \\ &a *a !!str ! --- ... %A a name steps {{trigger.x}} @a`),
      ...['- ', '? ', ': ', 'a: ', '\n  ', '\n  - id: b\n    action: delay\n    duration: 1s'],
    ],
    check(text) {
      const parsed = parse(text);
      if (!parsed) return;
      const { definition, warnings } = parsed;
      assert(definition.steps.length <= limits.workflowSteps && warnings.length <= MAX_WARNINGS);
      namesIn(definition);
      if (!/[\r\ufeff]/.test(text) && text.length < 1000)
        assert.deepEqual(parse(`\ufeff${text.replaceAll('\n', '\r\n')}`)?.definition, definition);
    },
  },
  {
    name: 'condition',
    limit: 1000,
    samples: ['str_contains(str_lower(trigger.text), "p1") && !(str_len(trigger_a) >= 2 || trigger["x"][0] != null)'],
    pieces: words(`( ) [ ] . , ! && || == < + ? : " ' \\ 1 1e9 a this null str_len( str_lower( trigger.text trigger.a`),
    check(text) {
      const trigger = parseTrigger({ on: 'webhook', filter: text });
      // The relay evaluates a stored filter inside other people's writes, so it must never throw.
      if (trigger) assert.equal(typeof conditionIsMet(filterOf(trigger), VALUES), 'boolean');
    },
  },
  {
    name: 'template',
    limit: limits.workflowBytes,
    samples: ['@scout see {{ trigger.text }} and {{steps.a.output.message_id}}'],
    pieces: words('{{ }} { trigger. steps. a . - @ ` {{trigger.text}} {{trigger.a}} $&'),
    check(text) {
      assert((unlessRefused(() => render(text, VALUES))?.length ?? 0) <= limits.contentBytes + text.length);
      if (text.length < 16_000) assert.equal(render(text, {}), text);
      for (const word of mentionsIn(text).words) assert(text.toLowerCase().includes(`@${word}`));
      const body = { a: { a: [text] } };
      const values = unlessRefused(() => valuesInBody(body, [...namesInTemplate(text), 'trigger.a']));
      if (values) assert(JSON.stringify(body.a).startsWith(values['trigger.a'].slice(0, -1)));
    },
  },
  {
    name: 'cron',
    limit: 1000,
    samples: ['30 8 * * MON-FRI', '*/5 1,2 29 2 1#5', '0 0 L * 5L', '59 23 31W 2 +1', '@daily', 'Jan 1 2090 10:00 UTC'],
    pieces: [...words('* / - , ? # L W + : 0 1 2 31 59 FEB SUN @'), '1,', '* '],
    check(text) {
      const trigger = parseTrigger({ on: 'schedule', cron: text, timezone: 'Europe/Berlin' });
      if (trigger) assert((nextScheduledTime(trigger, NOW) ?? Number.POSITIVE_INFINITY) > NOW);
    },
  },
];
