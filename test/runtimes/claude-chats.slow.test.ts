import { beforeAll, expect, test } from 'vitest';
import type { Machine } from '../support/machine.ts';
import { isAlive, Running, withDescendants } from '../support/processes.ts';
import { suiteScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { startWorkspace, threadOf } from '../support/workspace.ts';
import {
  chatsOf,
  describeHarness,
  makeRepository,
  openHarness,
  recv,
  reply,
  untilAsk,
  untilChat,
} from './harness-chats.ts';
import { startModel } from './model.ts';
import { claudeVariables, offlineEnv, writeFiles } from './settings.ts';

describeHarness('claude', (program) => {
  const scope = suiteScope();
  let ada: Machine;
  let api: Awaited<ReturnType<typeof openChat>>;
  let web: typeof api;

  async function openChat(cwd: string, ...flags: string[]) {
    const model = await startModel(scope);
    const command = [program, '--permission-mode', 'default', ...flags];
    return Object.assign(openHarness(ada, command, cwd, model, claudeVariables(model.url), scope), { model, cwd });
  }

  const untilIdle = (name: string) => untilChat(ada, { name, activity: 'idle', wakes: true });

  async function expectWake(chat: typeof api, name: string, answer: string) {
    chat.model.play(recv, reply(answer), { text: 'Replied.' });
    const { id } = await ada.client.send('shared:team', `@${name} are you there?`);
    await untilAsk(ada, id, { to: name, state: 'answered' });
    expect((await threadOf(ada.client, id)).at(-1)).toMatchObject({ from: name, text: answer });
    return untilIdle(name);
  }

  beforeAll(async () => {
    ({ ada } = await startWorkspace({ env: { WILCO_LEASE: '15s' } }, scope));
    const folders = ['api', 'web'].map((name) => makeRepository(ada, name));
    const onboarded = {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      customApiKeyResponses: { approved: ['dummy'] },
      projects: Object.fromEntries(folders.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
    };
    writeFiles(ada.dir, { '.claude.json': JSON.stringify(onboarded) });
    await ada.wilco('setup', 'claude');
    [api, web] = await Promise.all(folders.map((folder) => openChat(folder)));
    await Promise.all([untilIdle('api-claude'), untilIdle('web-claude')]);
  });

  test('one chat asks, an idle chat wakes with no keystroke and replies, and the first gets the result', async () => {
    const ask = { tool: /wilco_*ask$/, input: { to: 'web-claude', text: 'Which port do you call?' } };
    // Held back until the first is idle, so that the result has to wake it.
    const answer = api
      .shows('I have asked.')
      .then(() => untilIdle('api-claude'))
      .then(() => reply('Port 8471.'));
    web.model.play(recv, answer, { text: 'Replied.' });
    await api.prompt('find out the port', ask, { text: 'I have asked.' }, recv, { text: 'Now I know.' });

    await answer;
    await api.shows('Now I know.');
    expect(web.model.asked[0]).toContain('1 unread message from api-claude, in shared:team');
    expect(web.model.asked[0]).not.toContain('Which port');
    expect(web.model.asked.join()).toContain('Which port do you call?');
    expect(api.model.asked.join()).toContain('Port 8471.');
    const { messages } = await ada.client.call('messages.list', { channel: 'shared:team' });
    expect(messages.map(({ from }) => from)).toEqual(['api-claude', 'web-claude']);
    await untilAsk(ada, messages[0].id, { to: 'web-claude', state: 'answered' });
  });

  test('after /clear it is the same chat, and wakes', async () => {
    const { session } = await untilIdle('web-claude');
    await web.submit('/clear', async () => (await untilChat(ada, { session })).keys.length === 2);
    expect(await expectWake(web, 'web-claude', 'Cleared, and here.')).toMatchObject({ session });
    expect(await chatsOf(ada)).toHaveLength(2);
  });

  test('it wakes after its host has been killed and started again', async () => {
    await ada.host.kill();
    await ada.host.start();
    await expectWake(api, 'api-claude', 'Still here.');
  });

  test('a killed chat fails its ask and leaves no waiter, and gets the ask back when resumed', async () => {
    const { session } = await untilIdle('web-claude');
    web.model.play(recv, 'hang');
    const { id } = await ada.client.send('shared:team', '@web-claude think hard');
    await untilAsk(ada, id, { state: 'working' });
    const family = withDescendants([web.pid]);
    process.kill(web.pid, 'SIGKILL');
    await untilAsk(ada, id, { state: 'failed', reason: 'left' });
    await until('what it started is gone', () => !family.some(isAlive));

    web = await openChat(web.cwd, '--continue');
    web.model.play(recv, reply('Thought of it.'), { text: 'Replied.' });
    await untilAsk(ada, id, { state: 'answered' });
    expect(await untilIdle('web-claude')).toMatchObject({ session });
  });

  test('`claude -p` is not kept waiting', async () => {
    const { url } = api.model;
    api.model.play({ text: 'Printed.' });
    const env = { PATH: ada.env.PATH, HOME: ada.dir, ...claudeVariables(url), ...offlineEnv(ada.dir, url) };
    const once = new Running(program, ['-p', 'hello'], { env, cwd: api.cwd });
    scope.atEnd(() => once.end('SIGKILL'));
    once.child.stdin.end();
    expect([await once.exited, once.stdout]).toEqual([0, 'Printed.\n']);
  });
});
