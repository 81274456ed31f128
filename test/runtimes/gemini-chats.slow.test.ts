import { expect, test } from 'vitest';
import { testScope } from '../support/scope.ts';
import { startWorkspace, threadOf } from '../support/workspace.ts';
import { describeHarness, makeRepository, openHarness, recv, reply, untilAsk, untilChat } from './harness-chats.ts';
import { startModel } from './model.ts';
import { geminiSettings, writeFiles } from './settings.ts';

describeHarness('gemini', (program) => {
  test('a mention of an idle chat is held, and reaches it on its next turn', async () => {
    const model = await startModel(testScope);
    const { ada } = await startWorkspace({ env: { WILCO_LEASE: '15s' } });
    const { env, files } = geminiSettings(model.url);
    writeFiles(ada.dir, files);
    await ada.wilco('setup', 'gemini');
    const gemini = openHarness(
      ada,
      [program, '--model', 'gemini-2.5-flash'],
      makeRepository(ada, 'api'),
      model,
      env,
      testScope,
    );
    await untilChat(ada, { name: 'api-gemini', autonomy: 1, wakes: false });
    await gemini.shows('Type your message');

    const { id } = await ada.client.send('shared:team', '@api-gemini which port do you serve?');
    await untilAsk(ada, id, { state: 'held' });
    expect(model.asked).toEqual([]);

    await gemini.prompt('hello', recv, reply('Port 8471.'), { text: 'Replied.' });
    await untilAsk(ada, id, { state: 'answered' });
    await gemini.shows('Replied.');
    expect(model.asked[0]).toContain('1 unread message from ada, in shared:team');
    expect(model.asked[1]).toContain('which port do you serve?');
    expect((await threadOf(ada.client, id)).at(-1)).toMatchObject({ from: 'api-gemini', text: 'Port 8471.' });
  });
});
