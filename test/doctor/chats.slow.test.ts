// Terminal chats: their hooks, their autonomy, their rooms and leases, and merging those that are listed twice.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { duplicateChatsCheck, type ListedChat } from '../../src/admin/doctor/checks/duplicate-chats.ts';
import { fileLeasesCheck } from '../../src/admin/doctor/checks/file-leases.ts';
import { setUpHarness } from '../../src/admin/setup/setup.ts';
import { createKeylessClient } from '../../src/client/keyless.ts';
import { getChatBySession } from '../../src/home/chat-shell.ts';
import { listChats } from '../../src/home/chats.ts';
import { HostLink, sendChatCommand } from '../../src/home/host-link.ts';
import { addToChannel, editChannel } from '../../src/protocol/templates.ts';
import { place } from '../agents/scripted.ts';
import type { Machine } from '../support/machine.ts';
import { BIN } from '../support/programs.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, untilDelivery } from '../support/workspace.ts';
import { folder, Terminal } from '../terminal-chats/terminal.ts';
import { codes, doctor, finds, snapshot, whySays } from './support.ts';

const workspace = sharedWorkspace({ env: { WILCO_BUDGET: '3' } });

const setUpClaude = ({ home, dir, env }: Machine, bin = BIN) =>
  setUpHarness('claude', { home, bin: [process.execPath, bin], cwd: dir, env }, {});

/** What a chat's tools would use. */
function linkOf(session: string) {
  const host = new HostLink(getChatBySession(workspace.ada.home, session));
  return { host, wilco: createKeylessClient(host), recv: () => host.request({ type: 'recv' }) };
}

test('it names a missing hook, and says that the chat cannot be woken', async () => {
  const { ada } = workspace;
  const path = join(ada.dir, '.claude', 'settings.json');
  mkdirSync(join(ada.dir, '.claude'));
  expect(finds('hooks.absent', await doctor(ada), 'Claude Code', 'wilco setup claude').level).toBe('info');
  const chat = await Terminal.open(ada, 'claude', folder(ada, 'w1'));
  finds('hooks.missing', await doctor(ada), 'Stop hook', 'one of its chats has joined');

  setUpClaude(ada);
  const settings = JSON.parse(readFileSync(path, 'utf8'));
  settings.hooks.Stop = settings.hooks.Stop.filter(({ hooks }) => !hooks[0].asyncRewake);
  writeFileSync(path, JSON.stringify(settings));
  const { id } = await ada.client.send('general', '@w1-claude wake up');
  const diagnosis = await doctor(ada);
  finds('hooks.missing', diagnosis, `${path} is missing Wilco's Stop waiter,`, '`wilco setup claude`');
  finds('chat.asleep', diagnosis, 'w1-claude is idle and cannot be woken');
  expect(codes(diagnosis)).toEqual(['delivery.stuck', 'hooks.missing', 'chat.asleep']);
  await whySays('autonomy', ada, id, 'cannot be woken', 'wilco doctor');

  await ada.client.call('cancel', { id });
  setUpClaude(ada, '/elsewhere/wilco.js');
  finds('hooks.stale', await doctor(ada), 'SessionStart hook', 'another Wilco');
  writeFileSync(path, '{"hooks": ');
  finds('hooks.unreadable', await doctor(ada), path);
  rmSync(path);
  setUpClaude(ada);
  chat.waiter();
  await until('doctor finds no problem', async () => codes(await doctor(ada)).length === 0);
});

test("it reads the settings that a chat reads, and not this shell's in their place", async () => {
  const { ada } = workspace;
  const env = { CLAUDE_CONFIG_DIR: join(ada.dir, 'claude-at-work') };
  const path = join(env.CLAUDE_CONFIG_DIR, 'settings.json');
  await Terminal.open(ada, 'claude', folder(ada, 'moved'), env);
  mkdirSync(env.CLAUDE_CONFIG_DIR);
  writeFileSync(path, '{"hooks": ');
  finds('hooks.unreadable', await doctor(ada), path);
});

test('a live chat that reports no tool calls', async () => {
  const { ada } = workspace;
  const chat = await Terminal.open(ada, 'claude', folder(ada, 'silent'));
  await linkOf(chat.record.session).wilco.call('who', {});
  finds('chat.silent', await doctor(ada), 'silent-claude', 'reports no tool calls', 'wilco setup claude');
  await chat.fire('PostToolUse');
  expect(codes(await doctor(ada))).not.toContain('chat.silent');
});

test("autonomy below 2: the chat's own, a room's cap, and a harness that supports no higher level", async () => {
  const { ada } = workspace;
  const low = await Terminal.open(ada, 'claude', folder(ada, 'low'), { WILCO_AUTONOMY: '0' });
  const capped = await Terminal.open(ada, 'claude', folder(ada, 'capped', 'calm'));
  await Terminal.open(ada, 'gemini', folder(ada, 'web'));
  await ada.client.publish(editChannel((await ada.client.channel('shared:calm')).id, { autonomy_cap: '1' }));
  await sendChatCommand(ada.home, { type: 'change', session: capped.record.session });

  const diagnosis = await doctor(ada);
  finds('chat.autonomy', diagnosis, 'low-claude has autonomy 0', `--session ${low.record.session} --autonomy 2`);
  finds('chat.autonomy', diagnosis, 'capped-claude has autonomy 1', '`wilco rooms cap shared:calm 2`');
  expect(finds('chat.autonomy', diagnosis, 'web-gemini', 'Gemini CLI does not support a higher level').level).toBe(
    'info',
  );
});

test('a channel x beside shared:x is reported but never merged, and why explains a chat that has ended', async () => {
  const { ada } = workspace;
  await Terminal.open(ada, 'claude', folder(ada, 'inside', 'docs'));
  const stray = await Terminal.open(ada, 'claude', folder(ada, 'stray'));
  const { session, pubkey } = stray.record;
  const bare = await ada.client.createChannel('docs');
  await ada.client.publish(addToChannel(bare.id, pubkey));

  const diagnosis = await doctor(ada, { fix: true });
  finds('room.split', diagnosis, 'Only in #docs: stray-claude', `wilco join --session ${session} --room shared:docs`);
  expect(diagnosis.repairs).toEqual([]);

  await sendChatCommand(ada.home, { type: 'leave', session });
  await whySays('left', ada, (await ada.client.send('general', '@stray-claude hi')).id, 'the chat has ended');
});

test('a lease with under a quarter of its life left', async () => {
  const { ada } = workspace;
  const { wilco } = linkOf((await Terminal.open(ada, 'claude', folder(ada, 'api'))).record.session);
  const [lease] = await wilco.call('leases.claim', { repo: 'api', paths: ['docs/**'], ttlMs: 400_000 });
  expect(fileLeasesCheck.evaluate({ held: [lease], now: lease.expiresAt - 100_000 })).toEqual([]);
  expect(fileLeasesCheck.evaluate({ held: [lease], now: lease.expiresAt - 99_000 })).toHaveLength(1);

  const runDoctor = async () => {
    // On a busy machine a short lease may expire before doctor sees it.
    const held = await wilco.call('leases.list', {});
    if (held.length < 2) await wilco.call('leases.claim', { repo: 'api', paths: ['src/a.ts'], ttlMs: 2000 });
    return doctor(ada);
  };
  const diagnosis = await until('the lease is about to expire', runDoctor, (it) => codes(it).includes('lease.ending'));
  finds('lease.ending', diagnosis, "api-claude's lease on src/a.ts", 'wilco lease release --holder api-claude');
});

describe('a chat that is listed twice', () => {
  const listed = (name: string, changes: Partial<ListedChat>): ListedChat => ({
    name,
    session: name,
    harness: 'claude',
    keys: [name],
    process: null,
    joinedAt: 0,
    ...changes,
  });
  const merges = (...chats: ListedChat[]) => duplicateChatsCheck.evaluate(chats).map(({ repair }) => repair?.command);
  const process = { pid: 7, started: 'noon' };

  test('shares a key or a process with another, except in Codex; the one with a hook is kept, or else the oldest', () => {
    expect(merges(listed('a', { process, harness: 'codex' }), listed('b', { process, harness: 'codex' }))).toEqual([]);
    expect(merges(listed('a', { process }), listed('b', { process: { pid: 7, started: 'dusk' } }))).toEqual([]);
    expect(merges(listed('young', { process, joinedAt: 2 }), listed('old', { process, joinedAt: 1 }))).toMatchObject([
      { session: 'old', doubles: ['young'] },
    ]);
    expect(
      merges(
        listed('a', { harness: null, keys: ['k'] }),
        listed('b', { harness: null, process, joinedAt: 1 }),
        listed('hooked', { keys: ['k'], process, joinedAt: 2 }),
        listed('apart', {}),
      ),
    ).toMatchObject([{ session: 'hooked', doubles: ['a', 'b'] }]);
  });

  /** Joins a chat twice: manually from the harness's own shell, and then through its hook. */
  async function joinTwice(name: string) {
    const { ada } = workspace;
    const primary = new Terminal(ada, 'claude', folder(ada, name));
    const byHand = { key: `${name}-by-hand`, cwd: primary.cwd, pid: primary.process.pid, joins: [`shared:${name}`] };
    const duplicate = await sendChatCommand(ada.home, { type: 'join', ...byHand });
    await primary.fire('SessionStart');
    await primary.untilJoined();
    return { primary, duplicate };
  }

  test('--dry-run prints the plan; --fix moves its asks, results and posts, and loses none', async () => {
    const { ada } = workspace;
    await place(ada, { name: 'echo', runtime: { type: 'exec', command: 'tr -d @' } });
    await place(ada, {
      name: 'slow',
      runtime: { type: 'exec', command: 'until [ -e go ]; do sleep 0.05; done; tr -d @' },
    });
    const { primary, duplicate } = await joinTwice('dup');
    const duplicateLink = linkOf(duplicate.session);
    const team = await ada.client.createChannel('team', { private: true });
    await ada.client.publish(addToChannel(team.id, duplicateLink.host.pubkey));

    const early = await duplicateLink.host.request({ type: 'ask', to: 'echo', text: 'early result', key: 'early' });
    await untilDelivery(ada.client, early.id, { state: 'answered' });
    const late = await duplicateLink.host.request({ type: 'ask', to: 'slow', text: 'late result', key: 'late' });
    const ask = await ada.client.send('team', '@dup-chat an ask');
    await ada.client.send('shared:dup', 'a post');
    await ada.client.send('general', '@dup-chat @dup-claude an ask of both');
    await ada.client.send('repo:dup', '@dup-claude an ask of one');
    await sendChatCommand(ada.home, { type: 'change', session: duplicate.session });

    const before = snapshot(ada.home.path('chats'));
    const { stdout } = await ada.run(['doctor', '--fix', '--dry-run']);
    expect(stdout).toContain(`Would merge dup-chat (${duplicate.session}) into dup-claude (${primary.record.session})`);
    finds('chat.double', await doctor(ada), 'dup-claude', 'also listed as dup-chat', 'wilco doctor --fix');
    expect(snapshot(ada.home.path('chats'))).toEqual(before);

    const fixed = await ada.wilco('doctor', '--fix');
    expect(fixed.repairs).toMatchObject([{ check: 'chat.double', done: true }]);
    expect(codes(fixed)).not.toContain('chat.double');
    expect(listChats(ada.home)).toMatchObject([{ name: 'dup-claude', keys: ['dup-by-hand', primary.key] }]);

    writeFileSync(join(ada.dir, 'go'), '');
    await untilDelivery(ada.client, late.id, { state: 'answered' });
    const primaryLink = linkOf(primary.record.session);
    const { messages, rooms } = await primaryLink.recv();
    expect(rooms).toEqual(['repo:dup', 'shared:dup']);
    expect(
      messages.map(({ purpose, text }) => `${purpose}: ${text.replace(/^(\S*(dup-\w+|echo|slow) )+/, '')}`).sort(),
    ).toEqual([
      'ask: an ask',
      'ask: an ask of both',
      'ask: an ask of one',
      'fyi: a post',
      'result: early result',
      'result: late result',
    ]);
    await primary.wilco('reply', ask.id, 'done');
    await untilDelivery(ada.client, ask.id, { to: 'dup-claude', state: 'answered' });
    await whySays('handed_over', ada, ask.id, 'were the same chat, and have been merged');
  });

  test('an ask that waits for budget still waits after the merge', async () => {
    const { ada } = workspace;
    const { duplicate } = await joinTwice('poor');
    const { wilco } = linkOf((await Terminal.open(ada, 'claude', folder(ada, 'eager'))).record.session);
    for (const n of [1, 2, 3]) await wilco.send('general', `@${duplicate.name} ask ${n}`);
    const { id } = await wilco.send('general', `@${duplicate.name} one too many`);
    await whySays('budget', ada, id, 'wilco resume');
    await doctor(ada, { fix: true });
    await untilDelivery(ada.client, id, { to: 'poor-claude', state: 'held', reason: 'budget' });
  });

  test('with the relay down it is still found, and --fix says why it cannot merge', async () => {
    const { ada, relay } = workspace;
    await joinTwice('down');
    await relay.stop();
    const diagnosis = await doctor(ada, { fix: true });
    finds('doctor.fix', diagnosis, 'Could not merge down-chat', 'Cannot reach the relay');
    finds('chat.double', diagnosis, 'down-chat');
    expect(listChats(ada.home)).toHaveLength(2);
  });
});
