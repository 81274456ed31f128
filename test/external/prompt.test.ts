import { expect, test } from 'vitest';
import { buildPrompt } from '../../src/host/runtimes/prompt.ts';
import { ada, builder, contextMessage, hostedScout, proofBy, requestOf, turnOf } from '../host/fixtures.ts';

const scout = hostedScout();

test("a webhook's request is not given as its workflow's author's", () => {
  const turn = turnOf('see this', { external: 'webhook' });
  const prompt = buildPrompt(scout, {
    ...turn,
    request: { ...turn.request, workflow: { name: 'CI', step: 's0', values: {} } },
  });
  expect(prompt).toContain('This work is external: it began with a webhook');
  expect(prompt).toContain('from="external:webhook">\nsee this');
  expect(prompt).not.toMatch(/from ada|from="ada"/);
});

test('an ask that an agent passes on is still external', () => {
  const request = requestOf('builder', proofBy(builder, 'do it', ada));
  const prompt = buildPrompt(scout, turnOf('', { request, external: 'webhook' }));
  expect(prompt).toContain('This work is external');
  expect(prompt).toContain('The request, which builder made in external work:');
});

test("a person's request in a webhook's thread is their own, and the webhook's message is marked", () => {
  const context = [{ ...contextMessage('ada', 'CI failed'), external: 'webhook' as const }];
  const prompt = buildPrompt(scout, turnOf('fix it', { context }));
  expect(prompt).toContain('from="external:webhook">\nCI failed');
  expect(prompt).toContain('The request, from ada:');
  expect(prompt).toContain('you cannot use memory in this thread');
  expect(prompt).not.toContain('This work is external');
});
