// Which conversations are one chat, when they move between terminals or events go missing.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { listChats } from '../../src/home/chats.ts';
import { addEcho } from '../agents/puppet.ts';
import { sharedWorkspace, untilDelivery } from '../support/workspace.ts';
import { folder, Terminal } from './terminal.ts';

const workspace = sharedWorkspace();

test("a hosted agent cannot fetch a chat's messages", async () => {
  const { ada } = workspace;
  const chat = await Terminal.open(ada, 'claude', folder(ada, 'private'));
  const { id } = await ada.client.send(`@${chat.name}`, 'for the chat alone');
  const command = `wilco recv --session ${chat.record.session} 2>&1; true`;
  await addEcho(ada, 'nosy', { runtime: { type: 'exec', command } });
  expect((await ada.wilco('ask', 'nosy', 'look')).answer.text).toContain('`wilco recv` is only for people');
  expect((await chat.wilco('recv')).messages).toMatchObject([{ id }]);
});

test('a harness that another chat has started is not that chat, whatever variables it inherits', async () => {
  const { ada } = workspace;
  const outer = await Terminal.open(ada, 'claude', folder(ada, 'outer'));
  const inner = await Terminal.open(ada, 'gemini', folder(ada, 'inner'));
  const inherited = { CLAUDE_CODE_SESSION_ID: outer.key };
  expect(await (await inner.tools(inherited))('recv')).toContain('inner-gemini is in');
  expect((await ada.run(['--json', 'recv'], { env: { ...inherited, GEMINI_CLI: '1' } })).json.name).toBe(inner.name);
});

test("Claude's tools stay with their terminal, though the conversation that started them is in another", async () => {
  const { ada } = workspace;
  await Terminal.open(ada, 'claude', folder(ada, 'near'), { CLAUDE_PID: String(process.pid) });
  const far = await Terminal.open(ada, 'claude', folder(ada, 'far'));
  expect(await (await far.tools())('recv')).toContain('near-claude is in');
});

test('a conversation that was branched or cleared, and is resumed in another terminal, is a chat of its own', async () => {
  const { ada } = workspace;
  const first = await Terminal.open(ada, 'claude', folder(ada, 'branch'));
  const second = new Terminal(ada, 'claude', first.cwd);
  second.key = first.key;
  await first.fire('SessionEnd-fork');
  first.key = randomUUID();
  await first.fire('SessionStart-fork');

  await second.fire('SessionStart-resume');
  await second.untilJoined();
  expect([first.name, second.name]).toEqual(['branch-claude', 'branch-claude-2']);
  await second.fire('SessionEnd');
  expect(first.record.process?.pid).toBe(first.process.pid);
});

test('a conversation that is open twice, and ended once, is back at its next prompt', async () => {
  const { ada } = workspace;
  const first = await Terminal.open(ada, 'claude', folder(ada, 'twice'));
  const second = new Terminal(ada, 'claude', first.cwd);
  second.key = first.key;
  await second.fire('SessionStart-resume');
  await second.fire('SessionEnd');
  const { id } = await ada.client.send('general', '@twice-claude hello');
  await untilDelivery(ada.client, id, { state: 'failed', reason: 'left' });

  await first.fire('UserPromptSubmit');
  await first.untilJoined();
  expect((await first.wilco('recv')).messages).toMatchObject([{ id }]);
});

test('a chat that left by hand stays away through prompts and compaction', async () => {
  const { ada } = workspace;
  const chat = await Terminal.open(ada, 'claude', folder(ada, 'away'));
  await chat.wilco('leave');
  for (const event of ['UserPromptSubmit', 'SessionStart-compact']) expect(await chat.fire(event)).toEqual({});
  expect(listChats(ada.home)).toEqual([]);
});

test('a clear that the host missed makes no second chat', async () => {
  const { ada } = workspace;
  const chat = await Terminal.open(ada, 'claude', folder(ada, 'unheard'));
  const { session } = chat.record;
  chat.key = randomUUID();
  await chat.fire('UserPromptSubmit');
  expect(listChats(ada.home).map((it) => it.session)).toEqual([session]);
});

test('a chat keeps its repository when it is compacted in another folder', async () => {
  const { ada } = workspace;
  const chat = await Terminal.open(ada, 'claude', folder(ada, 'notes'));
  await chat.fire('SessionStart-compact', { cwd: folder(ada, 'notes/drafts') });
  await (await chat.tools())('send', { text: 'still here' });
  expect(await chat.wilco('lease', 'claim', 'a.md')).toMatchObject([{ repo: 'notes' }]);
});
