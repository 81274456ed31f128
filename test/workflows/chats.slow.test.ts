import { expect, test } from 'vitest';
import { LONG_LEASE, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { folder, Terminal } from '../terminal-chats/terminal.ts';
import { callHook, create, untilRuns } from './support.ts';

test("a workflow notifies a room's chats and asks one chat, which can then create and use a private channel", async () => {
  const { ada } = await startWorkspace({ env: LONG_LEASE });
  const chat = await Terminal.open(ada, 'claude', folder(ada, 'api'));
  const other = await Terminal.open(ada, 'claude', folder(ada, 'web'));
  await other.wilco('channels', 'join', 'general');
  await ada.wilco('channels', 'add', 'general', chat.name);

  const announcement = await create({ wilco: ada.client }, 'repo:api', { on: 'webhook' }, 'deployed {{trigger.v}}');
  await callHook(announcement, { v: `@${chat.name}` });
  await untilRuns(ada.client, announcement);
  expect((await chat.wilco('recv')).messages).toMatchObject([{ purpose: 'fyi', text: `deployed @${chat.name}` }]);

  const onGo = { on: 'message_posted', filter: 'trigger.text == "go"' };
  const flow = await create({ wilco: ada.client }, 'general', onGo, `@${chat.name} {{trigger.author}} says go`);
  await other.wilco('send', 'general', 'go');
  const [{ messages }] = await untilRuns(ada.client, flow);
  expect((await chat.wilco('recv')).messages).toMatchObject([{ id: messages[0], purpose: 'ask', from: 'ada' }]);

  await chat.wilco('channels', 'create', 'notes', '--private');
  expect((await ada.client.channel('notes')).members.sort()).toEqual(['ada', chat.name, other.name]);
  await chat.wilco('send', 'general', 'done', '--reply-to', messages[0]);
  await untilDelivery(ada.client, messages[0], { state: 'answered' });
});
