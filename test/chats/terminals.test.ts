// Which conversations are one chat, when terminals hand them around or events go missing.
import { expect, test } from 'vitest';
import { addEcho } from '../agents/puppet.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { folder, Terminal } from './terminal.ts';

const workspace = sharedWorkspace({ env: { WILCO_LEASE: '15s' } });

test("a hosted agent cannot fetch a chat's messages", async () => {
  const { ada } = workspace;
  const chat = await Terminal.open(ada, 'claude', folder(ada, 'private'));
  const { id } = await ada.client.send(`@${chat.name}`, 'for the chat alone');
  const command = `wilco recv --session ${chat.record.session} 2>&1; true`;
  await addEcho(ada, 'nosy', { runtime: { type: 'exec', command } });
  expect((await ada.wilco('ask', 'nosy', 'look')).answer.text).toContain('`wilco recv` is for a person');
  expect((await chat.wilco('recv')).messages).toMatchObject([{ id }]);
});
