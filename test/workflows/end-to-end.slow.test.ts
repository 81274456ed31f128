import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addScripted } from '../agents/scripted.ts';
import { ROOT } from '../support/programs.ts';
import { startReceiver } from '../support/receiver.ts';
import { startWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { callHook } from './support.ts';

test('a webhook asks an agent whose host is down; a notifier is called; the host starts, and the agent answers once', async () => {
  const { ada, host } = await startWorkspace({ run: 'relay', env: { WILCO_ESCALATE: '1s' } });
  const scout = await addScripted(ada, 'scout', [[{ say: 'A test is flaky.' }]]);
  const receiver = await startReceiver();
  await ada.client.call('notifiers.add', { kind: 'webhook', url: receiver.url, allowPrivate: true });
  const flow = await ada.wilco('workflows', 'create', join(ROOT, 'examples/ci-failed.yaml'), '--channel', 'general');
  expect(flow).toMatchObject({ name: 'CI failed', webhook: { url: expect.stringContaining(`/hooks/${flow.id}`) } });

  const workflow_run = {
    conclusion: 'failure',
    name: '```@ada',
    head_sha: 'abc123',
    html_url: 'https://example.com/1',
  };
  const { run_id } = await callHook(flow, { workflow_run, repository: { full_name: 'acme/app' } });
  const [push] = await receiver.untilPushes(1);
  expect(push).toMatchObject({
    type: 'escalation',
    line: expect.stringMatching(/@scout is stuck: scout's host .* has (not started|been offline)/),
  });
  const [run] = await ada.wilco('workflows', 'runs', 'ci failed');
  const [id] = run.messages;
  expect([run.id, run.state, push.link.endsWith(`/m/${id}`)]).toEqual([run_id, 'done', true]);

  await host.start();
  expect(await untilDelivery(ada.client, id, { state: 'answered' })).toMatchObject({ from: 'ada', origin: 'ada' });
  const thread = (await threadOf(ada.client, id)).filter(({ notice }) => notice === null);
  expect(thread.map(({ from, text }) => [from, text])).toEqual([
    ['ada', expect.stringContaining('@scout ```@ada failed in acme/app, at abc123.')],
    ['scout', 'A test is flaky.'],
  ]);
  expect(scout.turns).toHaveLength(1);

  writeFileSync(join(ada.dir, 'bad.yaml'), 'name: x\ntrigger: {on: webhook}\nsteps:\n  - {id: a, action: send_dm}\n');
  expect(await ada.run(['workflows', 'create', 'bad.yaml', '--channel', 'general'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('bad.yaml, line 4: action: Wilco has no action "send_dm"'),
  });
});
