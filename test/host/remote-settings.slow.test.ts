// What an owner can read and change on a host remotely, using only their key.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { sendCommand } from '../../src/client/control.ts';
import { addAgent, allowAlways, editAgent, fetchAgentSettings, surveyHost } from '../../src/client/hosting.ts';
import type { Wilco } from '../../src/client/wilco.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { addScripted, Script } from '../agents/scripted.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, untilDelivery } from '../support/workspace.ts';
import { scriptedPath } from './add-helpers.ts';

const workspace = sharedWorkspace({ run: 'relay' });
let ada: Wilco;
let bo: Wilco;
let host: string;

beforeAll(async () => {
  ada = workspace.ada.client;
  bo = (await workspace.addPerson('bo')).client;
  await workspace.host.start({ PATH: scriptedPath(workspace.ada, 'hermes', 'codex') });
  host = workspace.ada.home.key('host').pubkey;
});

test('a host says which runtimes and profiles it has, and an agent is added and changed with them', async () => {
  const path = join(workspace.ada.dir, '.hermes/profiles/work');
  mkdirSync(path, { recursive: true });
  const { runtimes } = await surveyHost(ada, host);
  expect(Object.fromEntries(runtimes.map(({ preset, state }) => [preset, state]))).toMatchObject({
    hermes: 'found',
    codex: 'found',
    claude: 'installable',
    goose: 'missing',
  });
  expect(runtimes.filter(({ profiles }) => profiles)).toMatchObject([{ profiles: [{ name: 'work', path }] }]);
  await expect(surveyHost(bo, host)).rejects.toThrow('only ada');

  const { dir } = new Script(join(workspace.ada.dir, 'app'), [[]]);
  const agent = await addAgent(ada, host, '@Herm', { preset: 'hermes', cwd: 'app', profile: 'work' });
  await editAgent(ada, agent, { respondTo: 'anyone' });
  const settings = { preset: 'hermes', cwd: dir, model: null, profile: path, respondTo: 'anyone' };
  expect(await fetchAgentSettings(ada, agent.pubkey)).toMatchObject(settings);
  await expect(fetchAgentSettings(bo, agent.pubkey)).rejects.toThrow('only ada');
  await expect(addAgent(ada, host, 'lost', { preset: 'hermes' })).rejects.toThrow('needs a directory');
  await expect(editAgent(ada, agent, { cwd: 'bin' })).rejects.toThrow('cannot be put there remotely');
  await expect(addAgent(ada, host, 'herm', settings)).rejects.toThrow('is taken');
  await expect(addAgent(ada, host, 'two words', settings)).rejects.toThrow('Try "two-words"');
});

test("an agent's settings come without the values of its variables", async () => {
  const { pubkey } = await addScripted(workspace.ada, 'keeper', [[]], { env: { TOKEN: 'hunter2' } });
  expect(await sendCommand(ada, pubkey, 'settings')).not.toMatch(/hunter2/);
});

test('a running turn shows its text and tool, and is not disturbed when another sender is allowed', async () => {
  const steps = [{ startTool: 'grep' }, { say: 'So far' }, { wait: 'go' }];
  const scout = await addScripted(workspace.ada, 'scout', [steps, [{ say: 'Hello bo' }]]);
  const seen = [];
  const onEvent = (event) => seen.push(JSON.parse(event.content));
  await new Promise((onLive, onError) => {
    const watching = ada.subscribe({ filters: [{ kinds: [Kind.activity] }], onEvent, onLive, onError });
    onTestFinished(() => watching.close());
  });
  const first = await ada.send('general', '@scout look');
  await until('the text is shown', () => seen.some(({ tool, text }) => tool === 'grep' && text === 'So far'));

  const declined = await bo.send('general', '@scout me too');
  await allowAlways(ada, declined.deliveries[0]);
  scout.open('go');
  await untilDelivery(ada, first.id, { state: 'answered', attempt: 1 });
  await untilDelivery(bo, declined.id, { state: 'answered' });
  await untilDelivery(bo, (await bo.send('general', '@scout again')).id, { state: 'answered' });
});
