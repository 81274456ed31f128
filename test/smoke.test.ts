// The quick suite's one pass through real processes, as a new user makes it. The slow files test each step in depth.
import { expect, test } from 'vitest';
import { addScripted } from './agents/scripted.ts';
import { answerTo } from './mcp/helpers.ts';
import { Machine } from './support/machine.ts';
import { LONG_LEASE, startWorkspace } from './support/workspace.ts';
import { folder, Terminal } from './terminal-chats/terminal.ts';

test('`up`, `agents add` and `ask` end in an answer, `doctor` finds no error, and `down` stops everything', async () => {
  const ada = new Machine(LONG_LEASE);
  await ada.up('--name', 'ada');
  await ada.wilco('agents', 'add', 'shout', '--exec', 'tr a-z A-Z');
  expect(await ada.run(['ask', 'shout', 'hello'])).toMatchObject({ code: 0, stdout: 'HELLO\n' });

  const { findings } = await ada.wilco('doctor');
  expect(findings.filter(({ level }) => level === 'error')).toEqual([]);
  expect(await ada.wilco('down')).toEqual({ ended: ['keeper', 'host', 'relay'] });
});

test('an ACP agent answers a mention', async () => {
  const { ada } = await startWorkspace({ env: LONG_LEASE });
  await addScripted(ada, 'scout', [[{ say: '42' }]]);
  expect((await ada.wilco('ask', 'scout', 'What is the answer?')).answer.text).toBe('42');
});

test('a terminal chat is notified of a mention through the hook, and answers it with an MCP tool', async () => {
  const { ada } = await startWorkspace({ env: LONG_LEASE });
  const chat = await Terminal.open(ada, 'claude', folder(ada, 'api'));
  const { id } = await ada.client.send('general', `@${chat.name} which port?`);
  await chat.catchUp();
  const { context } = await chat.fire('UserPromptSubmit');
  expect(context).toContain('1 unread message from ada');

  const call = await chat.tools();
  expect(await call('recv')).toContain('which port?');
  await call('reply', { id, text: '8080' });
  expect(await answerTo(ada.client, id)).toBe('8080');
});
