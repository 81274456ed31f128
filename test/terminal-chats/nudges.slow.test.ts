import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { addEcho } from '../agents/puppet.ts';
import type { Machine } from '../support/machine.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { folder, payload, Terminal } from './terminal.ts';

const noticesOf = async (ada: Machine, id: string) => (await threadOf(ada.client, id)).filter(({ notice }) => notice);

/** Sends a message, and waits until the chat's host has received it. */
async function send(chat: Terminal, channel: string, text: string) {
  const sent = await chat.machine.client.send(channel, text);
  await chat.catchUp();
  return sent;
}

/** Starts a waiter, and waits until the relay knows that the chat can be woken. */
async function startWaiter(chat: Terminal) {
  const waiter = chat.waiter();
  await until(
    'it can be woken',
    async () => (await chat.machine.client.call('agents.get', { name: chat.name })).reason === null,
  );
  return waiter;
}

const WAKE = payload('claude-UserPromptSubmit-rewake');

describe('a chat in a turn', () => {
  const workspace = sharedWorkspace({ env: { WILCO_BUDGET: '2' } });

  async function inTurn(name: string, { rooms = '', autonomy = '2' } = {}) {
    const chat = await Terminal.open(workspace.ada, 'claude', folder(workspace.ada, name, rooms), {
      WILCO_AUTONOMY: autonomy,
    });
    await chat.fire('UserPromptSubmit');
    return chat;
  }

  test('a mention waits for a tool call to end, is then offered, and is repeated once in the turn', async () => {
    const { ada } = workspace;
    const chat = await inTurn('w3');
    await chat.fire('PreToolUse');
    await until('it is working', async () => (await chat.member()).status === 'working');
    const waiter = chat.waiter();
    const { id, deliveries } = await send(chat, 'repo:w3', '@w3-claude the secret words');
    expect(deliveries).toMatchObject([{ state: 'queued', reason: 'busy' }]);
    expect(await chat.fire('PreToolUse')).toEqual({});

    const { context } = await chat.fire('PostToolUse');
    expect(context).toMatch(/^\[Wilco\] 1 unread message from ada, in repo:w3\. Fetch with Wilco's `recv` tool/);
    expect(context).not.toContain('secret');
    await untilDelivery(ada.client, id, { state: 'offered' });
    expect((await chat.fire('PostToolUseFailure')).context).toBe(context);
    expect(await chat.fire('PostToolUse')).toEqual({});
    expect(await chat.fire('Stop')).toEqual({});
    expect((await chat.fire('UserPromptSubmit')).context).toBe(context);
    expect(waiter.alive).toBe(true);

    const call = await chat.tools();
    expect(await call('recv')).toContain('"@w3-claude the secret words"');
    await untilDelivery(ada.client, id, { state: 'working' });
    await call('send', { text: 'on it' });
    await call('reply', { text: 'done' });
    await untilDelivery(ada.client, id, { state: 'answered' });
    expect((await threadOf(ada.client, id)).slice(1).map(({ from, text }) => `${from}: ${text}`)).toEqual([
      'w3-claude: on it',
      'w3-claude: done',
    ]);
    expect(await chat.fire('Stop')).toEqual({});
  });

  test("a nudge names two of the reader's own rooms and counts the rest; a post with no ask blocks no turn", async () => {
    const { ada } = workspace;
    const chat = await inTurn('many', { rooms: 'a\nb\nc' });
    const other = await inTurn('other', { rooms: 'a\nsecret' });
    await other.wilco('send', 'a', 'news');
    await other.wilco('send', 'secret', 'not for many');
    await ada.client.send('b', 'news');
    await ada.client.send('general', 'not a room');
    const { id, deliveries } = await send(chat, 'c', 'news');
    expect(deliveries).toMatchObject([{ to: chat.name, purpose: 'fyi', state: 'queued', reason: null }]);
    expect(await chat.fire('Stop')).toEqual({});
    expect((await ada.run(['wait', id])).code).toBe(0);

    await send(chat, `@${chat.name}`, 'in a DM');
    expect((await chat.fire('UserPromptSubmit')).context).toContain(
      '4 unread messages from other-claude and ada, in shared:a, shared:b and 1 more.',
    );
    await chat.wilco('recv');
    await untilDelivery(ada.client, id, { state: 'acked' });
    expect(await noticesOf(ada, id)).toEqual([]);
  });

  test('at level 1 a mention keeps a turn from ending, and a fetched ask gets one reminder before it fails', async () => {
    const { ada } = workspace;
    const chat = await inTurn('hold', { autonomy: '1' });
    const { id } = await send(chat, 'repo:hold', '@hold-claude look');
    expect((await chat.fire('Stop')).block).toContain('1 unread message from ada');
    await chat.wilco('recv');
    expect((await chat.fire('Stop-continued')).block).toMatch(/You fetched \w{8} from ada and have not closed it/);
    expect(await chat.fire('Stop-continued')).toEqual({});

    await untilDelivery(ada.client, id, { state: 'failed', reason: 'empty_answer' });
    expect((await noticesOf(ada, id)).at(-1)?.text).toContain('did not reply, even when reminded');
    await chat.wilco('reply', id, 'late');
    await untilDelivery(ada.client, id, { state: 'answered' });
  });

  test('at level 0 nothing keeps a turn from ending, and the reminder comes with the next event', async () => {
    const { ada } = workspace;
    const chat = await inTurn('ride', { autonomy: '0' });
    const first = await send(chat, 'repo:ride', '@ride-claude one');
    await chat.wilco('recv');
    const second = await send(chat, 'repo:ride', '@ride-claude two');
    expect(await chat.fire('Stop')).toEqual({});
    await untilDelivery(ada.client, second.id, { state: 'held', reason: 'autonomy' });

    expect((await chat.fire('UserPromptSubmit')).context).toMatch(/1 unread message.*\n.*You fetched/);
    await untilDelivery(ada.client, second.id, { state: 'offered' });
    await untilDelivery(ada.client, first.id, { state: 'working' });
    await chat.fire('Stop');
    await untilDelivery(ada.client, first.id, { state: 'failed', reason: 'empty_answer' });
  });

  test.each([
    ['claude', 'UserPromptSubmit', 'PermissionRequest', 'PostToolUse', 'Claude Code', 'Bash: touch made.txt'],
    ['codex', 'UserPromptSubmit', 'PermissionRequest-mcp', 'PostToolUse-mcp', 'Codex', 'mcp__ws__ping_always'],
    ['gemini', 'BeforeAgent', 'Notification', 'AfterTool', 'Gemini CLI', 'touch made.txt'],
  ] as const)(
    '%s at a permission prompt is shown as waiting, with its terminal',
    async (harness, prompt, asks, ran, title, tool) => {
      const { ada } = workspace;
      const chat = await Terminal.open(ada, harness, folder(ada, 'p2'));
      await chat.fire(prompt);
      const { id } = await send(chat, 'repo:p2', `@${chat.name} make it`);
      await chat.wilco('recv');
      await chat.fire(asks);

      await untilDelivery(ada.client, id, { state: 'working', reason: 'approval' });
      const where = `waiting for permission in ${title} (p2, on `;
      const { stdout } = await ada.run(['why', id]);
      for (const part of [where, tool]) expect(stdout).toContain(part);
      const { text } = (await noticesOf(ada, id)).find(({ notice }) => notice === 'approval') ?? {};
      expect(text).toContain(where);
      expect(text).not.toContain(tool);
      expect(await ada.client.call('approvals.list', {})).toEqual([]);
      await chat.fire(ran);
      await untilDelivery(ada.client, id, { state: 'working', reason: null });
    },
  );

  test('a chat is notified when its work is cancelled, and can ask nothing more for it', async () => {
    const { ada } = workspace;
    const chat = await inTurn('cancel');
    const { id } = await send(chat, 'repo:cancel', '@cancel-claude long job');
    await chat.wilco('recv');
    await ada.client.call('cancel', { id });
    await expect(chat.wilco('send', 'general', 'still at it')).rejects.toThrow('was cancelled');
    const nudge = await until('it is told', async () => (await chat.fire('PostToolUse')).context);
    expect(nudge).toContain('Cancelled, so stop working on it');
    expect(await chat.fire('Stop')).toEqual({});
  });

  test('a typed prompt begins a chain with a budget of its own, and a wake continues the old one', async () => {
    const { ada } = workspace;
    await addEcho(ada, 'echo');
    const chat = await inTurn('chain');
    const call = await chat.tools();
    const ask = async () => {
      const [delivery] = (await chat.wilco('send', 'general', '@echo hello')).deliveries;
      return delivery;
    };
    const first = await ask();
    await untilDelivery(ada.client, first.message, { state: 'answered' });
    const waiter = chat.waiter();
    await call('recv');
    const second = await ask();
    await chat.fire('Stop').then(({ block }) => block ?? waiter.exited);
    await chat.fire('UserPromptSubmit', { prompt: WAKE.prompt });
    expect([second, await ask()]).toMatchObject([{ chain: first.chain }, { chain: first.chain, reason: 'budget' }]);

    await chat.fire('UserPromptSubmit');
    const fresh = [await ask(), await ask(), await ask()];
    expect(fresh.map(({ reason }) => reason === 'budget')).toEqual([false, false, true]);
    expect(fresh[0]).toMatchObject({ origin: 'ada', cause: null, chain: fresh[0].id });
  });
});

describe('an idle chat', () => {
  const workspace = sharedWorkspace();

  test('it is held with a notice while nothing can wake it, and then woken with no keystroke', async () => {
    const { ada } = workspace;
    const chat = await Terminal.open(ada, 'claude', folder(ada, 'w1'));
    const { id, deliveries } = await ada.client.send('general', '@w1-claude wake up');
    expect(deliveries).toMatchObject([{ state: 'held', reason: 'autonomy' }]);
    expect((await noticesOf(ada, id))[0]?.text).toContain('idle and cannot be woken. Type anything in Claude Code (w1');

    const waiter = chat.waiter('SessionStart');
    expect(await waiter.exited).toBe(2);
    expect(waiter.stderr).toContain('1 unread message from ada.');
    await untilDelivery(ada.client, id, { state: 'offered' });
  });

  test('it keeps one waiter, and a cap lowers its autonomy at once, which only a person may set', async () => {
    const { ada } = workspace;
    const chat = await Terminal.open(ada, 'claude', folder(ada, 'cap', 'calm'));
    const older = await startWaiter(chat);
    const waiter = chat.waiter();
    expect(await older.exited).toBe(0);

    await expect(chat.wilco('rooms', 'cap', 'calm', '2')).rejects.toThrow('Only a person');
    expect(await ada.wilco('rooms', 'cap', 'calm', '1')).toMatchObject({ name: 'shared:calm', cap: 1 });
    expect((await chat.member()).autonomy).toBe(1);
    const { deliveries } = await send(chat, 'repo:cap', '@cap-claude hello');
    expect(deliveries).toMatchObject([{ state: 'held', reason: 'autonomy' }]);
    expect(await chat.wilco('join', '--autonomy', '2')).toMatchObject({ autonomy: 1 });
    await expect(chat.wilco('leave', '--room', 'calm')).rejects.toThrow('a room that caps its autonomy');
    expect(waiter.alive).toBe(true);
    await ada.wilco('rooms', 'cap', 'calm', '2');
    expect(await waiter.exited).toBe(2);
  });

  test('one chat asks another and ends its turn; the result wakes it, and only then is its own ask answered', async () => {
    const { ada } = workspace;
    const lead = await Terminal.open(ada, 'claude', folder(ada, 'lead', 'pair'));
    const aide = await Terminal.open(ada, 'claude', folder(ada, 'aide', 'pair'));
    const [leads, aides] = [await lead.tools(), await aide.tools()];
    const [leadWoken, aideWoken] = [await startWaiter(lead), await startWaiter(aide)];
    const { id } = await ada.client.send('repo:lead', '@lead-claude find out');

    await leadWoken.exited;
    expect(await lead.fire('UserPromptSubmit-rewake')).toEqual({});
    await leads('recv');
    await leads('ask', { to: 'aide-claude', text: 'which port?' });
    const again = lead.waiter();
    expect(await lead.fire('Stop-continued')).toEqual({});
    await untilDelivery(ada.client, id, { state: 'held', reason: 'delegated' });

    await aideWoken.exited;
    expect(aideWoken.stderr).toContain('from lead-claude, in shared:pair');
    await aide.fire('UserPromptSubmit-rewake');
    await aides('recv');
    await aides('reply', { text: '8080' });

    expect(await again.exited).toBe(2);
    await lead.fire('UserPromptSubmit-rewake');
    expect(await leads('recv')).toMatch(
      /aide-claude answered your ask:\n.*"8080"\nStill open: delivery \w{8}, from ada/,
    );
    await leads('reply', { text: 'It is 8080.' });
    await untilDelivery(ada.client, id, { state: 'answered' });
    expect(await noticesOf(ada, id)).toEqual([]);
  });

  test('Codex is woken by its queue, except after Esc', async () => {
    const { ada } = workspace;
    const [bin, log] = [join(ada.dir, 'codex-bin'), join(ada.dir, 'queued')];
    mkdirSync(bin);
    writeFileSync(join(bin, 'codex'), `#!/bin/sh\necho "$@" >> ${log}\n`, { mode: 0o755 });
    const chat = await Terminal.open(ada, 'codex', folder(ada, 'queue'), { PATH: bin });
    await chat.fire('UserPromptSubmit');
    await chat.fire('Interrupt');
    const { id } = await send(chat, 'repo:queue', '@queue-codex hello');
    await untilDelivery(ada.client, id, { state: 'held', reason: 'autonomy' });
    expect(existsSync(log)).toBe(false);

    await chat.fire('UserPromptSubmit');
    await chat.fire('Stop');
    await ada.client.send('repo:queue', '@queue-codex again');
    const queued = await until('it is queued', () => readFileSync(log, 'utf8'));
    expect(queued).toContain(`queue --thread ${chat.key} --message [Wilco] 2 unread messages from ada`);
  });
});

describe('a chat that does not respond', () => {
  const workspace = sharedWorkspace({ env: { WILCO_LEASE: '6s', WILCO_REOFFER: '200ms', WILCO_STALL: '1s' } });

  test('an ignored offer wakes it again after a pause, and in the end expires with a notice', async () => {
    const { ada } = workspace;
    const chat = await Terminal.open(ada, 'claude', folder(ada, 'w2'));
    await ada.client.send('repo:w2', '@w2-claude hello');
    for (let wake = 0; wake < 2; wake++) {
      expect(await chat.waiter().exited).toBe(2);
      await chat.fire('UserPromptSubmit-rewake');
      if ((await chat.fire('Stop-continued')).block) expect(await chat.fire('Stop-continued')).toEqual({});
    }
    const { id } = await ada.client.send('repo:w2', '@w2-claude quick', { within: 500 });
    await untilDelivery(ada.client, id, { state: 'expired' });
    expect((await noticesOf(ada, id)).map(({ notice }) => notice)).toContain('expired');
  });

  test('a turn that ends with no hook is marked as stalled, never ended, and the chat can be woken again', async () => {
    const { ada } = workspace;
    const chat = await Terminal.open(ada, 'claude', folder(ada, 'esc'));
    await chat.fire('UserPromptSubmit');
    const { id } = await ada.client.send('repo:esc', '@esc-claude one');
    await chat.wilco('recv');
    await untilDelivery(ada.client, id, { state: 'working', reason: 'stalled' });
    await ada.client.send('repo:esc', '@esc-claude two');
    expect(await chat.waiter().exited).toBe(2);
    await untilDelivery(ada.client, id, { state: 'working', attempt: 1 });
  });
});
