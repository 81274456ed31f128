import { expect, test } from 'vitest';
import { mayRunCommands } from '../../src/host/runtimes/acp/slash-commands.ts';
import { buildPrompt } from '../../src/host/runtimes/prompt.ts';
import { saveWorkflow } from '../../src/protocol/workflows.ts';
import { ada, builder, contextMessage, hostedScout, proofBy, requestOf, turnOf } from '../host/fixtures.ts';
import { source } from '../workflows/support.ts';

const scout = { name: 'scout', instructions: null, parallel: 1 };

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

test("an agent cannot run a slash command through its owner's workflow", () => {
  const channel = crypto.randomUUID();
  const file = source({ on: 'message_posted' }, '@scout {{trigger.text}}');
  const flow = { event: ada.sign(saveWorkflow(crypto.randomUUID(), channel, file), Date.now()), authTag: null };
  const mayRun = (author: typeof ada, owner?: typeof ada) => {
    const event = author.sign({ kind: 9, content: '/logout', tags: [['h', channel]] }, Date.now());
    const proofs = [flow, { ...proofBy(author, '', owner), event }];
    const workflow = { name: 'flow', step: 's0', values: {} };
    const request = { ...requestOf('ada', ...proofs), text: '@scout /logout', workflow };
    return mayRunCommands(turnOf('', { request }), { agent: hostedScout() } as never);
  };
  expect([mayRun(ada), mayRun(builder, ada)]).toEqual([true, false]);
});
