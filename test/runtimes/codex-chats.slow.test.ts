import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { killAll, withDescendants } from '../support/processes.ts';
import { testScope } from '../support/scope.ts';
import { startWorkspace, threadOf } from '../support/workspace.ts';
import { describeHarness, makeRepository, openHarness, recv, reply, untilAsk, untilChat } from './harness-chats.ts';
import { startModel } from './model.ts';
import { codexSettings, writeFiles } from './settings.ts';

/** A chat leaves a daemon and its updater behind. */
function endDaemon(dir: string) {
  const files = ['daemon-updater', 'daemon'].map((name) => join(dir, `.codex/app-server-daemon/${name}.pid`));
  killAll(withDescendants(files.filter(existsSync).map((file) => JSON.parse(readFileSync(file, 'utf8')).pid)));
}

describeHarness('codex', (program) => {
  test('an idle chat is woken and replies, before and after /clear', async () => {
    const model = await startModel(testScope);
    const { ada } = await startWorkspace({ env: { WILCO_LEASE: '15s' } });
    const cwd = makeRepository(ada, 'api');
    const { env, files } = codexSettings(model.url);
    const onboarded = `\n[projects."${cwd}"]\ntrust_level = "trusted"\n\n[notice.model_migrations]\n"gpt-5.5" = "gpt-6-sol"\n`;
    writeFiles(ada.dir, {
      '.codex/config.toml': files['.codex/config.toml'].replace('gpt-5.4', 'gpt-5.5') + onboarded,
    });
    await ada.wilco('setup', 'codex');
    testScope.atEnd(() => endDaemon(ada.dir));
    const codex = openHarness(ada, [program], cwd, model, env, testScope);
    await codex.shows('Trust all and continue');
    codex.press('2');
    codex.press('Enter');
    await codex.shows('Ask Codex to do anything');

    async function expectWake(answer: string) {
      // It fires no hook before its first prompt.
      await codex.prompt('hello', { text: 'Ready.' });
      await codex.shows('Ready.');
      const chat = await untilChat(ada, { name: 'api-codex', activity: 'idle', wakes: true });
      model.play(recv, reply(answer), { text: 'Replied.' });
      const { id } = await ada.client.send('shared:team', '@api-codex which port do you serve?');
      await untilAsk(ada, id, { state: 'answered' });
      await codex.shows('Replied.');
      expect(model.asked[0]).toContain('1 unread message from ada, in shared:team');
      expect(model.asked.join()).toContain('which port do you serve?');
      expect((await threadOf(ada.client, id)).at(-1)).toMatchObject({ from: 'api-codex', text: answer });
      return chat.session;
    }

    const session = await expectWake('Port 8471.');
    await untilChat(ada, { session, activity: 'idle' });
    await codex.submit('/clear', () => !codex.screen.includes('Replied.'));
    expect(await expectWake('Still 8471.')).toBe(session);
  });
});
