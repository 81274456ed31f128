import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { allowAlways } from '../../src/client/hosting.ts';
import { listChats } from '../../src/home/chats.ts';
import { parseRoomList } from '../../src/home/repository.ts';
import { addEcho } from '../agents/puppet.ts';
import { onBothEngines } from '../support/engines.ts';
import { BIN } from '../support/programs.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { folder, payload, Terminal } from './terminal.ts';

describe('joining', () => {
  const workspace = sharedWorkspace();

  test('a chat joins at SessionStart, under a readable handle, in its own room and the listed ones', async () => {
    const { ada } = workspace;
    const api = folder(ada, 'API', '\ufeffDocs\r\n\r\n# the release\r\nshared:Release\r\nno good\r\n');
    const git = (...args: string[]) =>
      execFileSync('git', ['-C', api, '-c', 'user.name=a', '-c', 'user.email=a@a', ...args], { stdio: 'ignore' });
    git('init');
    git('commit', '--allow-empty', '-m', 'first');
    git('worktree', 'add', '../api-fix');

    const first = new Terminal(ada, 'claude', join(api, '.wilco'));
    const { context, toPerson } = await first.fire('SessionStart');
    await first.untilJoined();
    expect(context).toContain('This chat is api-claude');
    expect(toPerson).toMatch(/rooms, line 5: "no good" is not a room/);
    const second = await Terminal.open(ada, 'claude', join(ada.dir, 'api-fix'));
    const gemini = await Terminal.open(ada, 'gemini', api, { WILCO_ROOMS: 'extra' });

    const chats = (await ada.wilco('who')).filter(({ session }) => session);
    expect(chats).toMatchObject([
      { name: 'api-claude', status: 'idle', autonomy: 2, rooms: ['repo:api', 'shared:docs', 'shared:release'] },
      { name: 'api-claude-2', session: second.record.session, rooms: ['repo:api'], lastSeen: expect.any(Number) },
      { name: 'api-gemini', autonomy: 1, rooms: expect.arrayContaining(['shared:extra']) },
    ]);
    expect(gemini.record.session).toMatch(/^[0-9a-f]{16}$/);
    expect(await first.wilco('join', '--name', 'Reviewer')).toMatchObject({ name: 'reviewer' });
    await expect(second.wilco('join', '--name', 'reviewer')).rejects.toThrow('The handle reviewer is taken');
    expect((await second.member()).name).toBe('api-claude-2');
  });

  test.each([
    ['docs\nops\n', 'a clean list'],
    ['\ufeffDOCS\r\n\r\n  Shared: ops  \r\n', 'a list saved on Windows'],
    ['docs\rops', 'old line ends'],
    ['# Our rooms\n#docs, ops # for now\ndocs', 'comments, commas and a repeat'],
  ])('%j gives the same rooms: %s', (text) => {
    expect(parseRoomList(text, 'rooms')).toEqual({ rooms: ['shared:docs', 'shared:ops'], warnings: [] });
  });

  test.each(['claude', 'gemini', 'codex'] as const)('%s keeps one chat through clear and compact', async (harness) => {
    const { ada } = workspace;
    const chat = await Terminal.open(ada, harness, folder(ada, 'keep'));
    const { session } = chat.record;
    const { id } = await ada.client.send('repo:keep', `@${chat.name} still there?`);
    const first = chat.key;

    if (harness !== 'codex') await chat.fire('SessionEnd-clear');
    chat.key = randomUUID();
    await chat.fire('SessionStart-clear');
    await chat.fire('SessionStart', { source: 'compact' });
    // Codex ends the cleared conversation a minute later.
    await chat.fire('SessionEnd', { session_id: first });
    expect(listChats(ada.home).map((it) => it.session)).toEqual([session]);
    expect((await chat.wilco('recv')).messages).toMatchObject([{ id }]);
  });

  test('a fork in the same process is the same chat, and a startup in the daemon of Codex is another', async () => {
    const { ada } = workspace;
    const claude = await Terminal.open(ada, 'claude', folder(ada, 'fork'));
    const { session } = claude.record;
    claude.key = randomUUID();
    await claude.fire('SessionStart', { source: 'fork' });
    expect(claude.record.session).toBe(session);

    const codexes = [await Terminal.open(ada, 'codex', claude.cwd), await Terminal.open(ada, 'codex', claude.cwd)];
    expect(codexes.map(({ name }) => name)).toEqual(['fork-codex', 'fork-codex-2']);
  });

  test('a hosted runtime that loads the same hooks never joins, with or without its variables', async () => {
    const { ada } = workspace;
    const event = join(ada.dir, 'event.json');
    writeFileSync(event, JSON.stringify(payload('claude-SessionStart')));
    const hook = `${process.execPath} ${BIN} hook claude < ${event}`;
    const command = `${hook}; env -i WILCO_HOME=${ada.home.dir} ${hook}; echo ran`;
    await addEcho(ada, 'hooked', { runtime: { type: 'exec', command } });
    expect((await ada.wilco('ask', 'hooked', 'go')).answer.text).toBe('ran');
    expect(listChats(ada.home)).toEqual([]);
  });

  test('rooms are per owner, and private until the owner adds someone', async () => {
    const { ada } = workspace;
    const bo = await workspace.addPerson('bo');
    await bo.host.start();
    const adas = await Terminal.open(ada, 'claude', folder(ada, 'ours', 'team'));
    const bos = await Terminal.open(bo, 'claude', folder(bo, 'ours', 'team'));
    await ada.client.send('team', 'for my chats');

    expect((await bos.wilco('recv')).messages).toEqual([]);
    expect((await bo.client.call('members.get', { name: adas.name })).rooms).toEqual([]);
    const room = await ada.wilco('channels', 'add', 'shared:team', 'bo');
    expect(room).toMatchObject({ private: true, members: ['ada', adas.name, 'bo'] });
    expect((await bo.client.channel('team')).members).toEqual(['bo', bos.name]);

    const ask = () => bo.client.send(room.id, `@${adas.name} may I?`);
    const { id, deliveries } = await ask();
    expect(deliveries).toMatchObject([{ state: 'declined', reason: 'not_allowed' }]);
    await allowAlways(ada.client, deliveries[0]);
    expect((await adas.wilco('recv')).messages).toMatchObject([{ purpose: 'fyi' }, { id, purpose: 'ask' }]);
    expect(await ada.wilco('agents', 'edit', adas.name, '--respond-to', 'owner')).toMatchObject({ respondTo: 'owner' });
    expect((await ask()).deliveries).toMatchObject([{ state: 'declined' }]);
    expect((await adas.wilco('status')).me.name).toBe(adas.name);
  });

  test('joining by hand: one key is one chat, autonomy is never lowered, and a wrong id is an error', async () => {
    const { ada } = workspace;
    const joined = await ada.wilco('join', '--room', 'X', '--key', 'k1', '--autonomy', '1');
    const { session, name } = joined;
    expect(joined).toMatchObject({ autonomy: 1, rooms: [expect.stringMatching(/^repo:/), 'shared:x'] });
    expect(await ada.wilco('join', '--key', 'k1', '--autonomy', '0')).toMatchObject({
      session,
      autonomy: 1,
      warnings: [expect.stringContaining('never lowers')],
    });
    expect(await ada.wilco('join', '--key', 'k1')).toMatchObject({ session, autonomy: 1 });
    expect(await ada.wilco('join', '--key', 'k1', '--autonomy', '2')).toMatchObject({ session, autonomy: 2 });

    const recv = (id: string) => ada.run(['recv', '--session', id]);
    expect((await recv(session)).stdout).toMatch(/is in repo:.*, shared:x. Nothing has ever been delivered/);
    expect(await recv('k1')).toMatchObject({ code: 1, stderr: expect.stringContaining(`--session ${session}`) });
    expect(await recv('0123456789abcdef')).toMatchObject({ code: 1, stderr: expect.stringContaining('No chat') });

    const { id } = await ada.client.send('x', `@${name} ping`);
    await recv(session.toUpperCase());
    await ada.wilco('send', 'x', '--reply-to', id, 'pong', '--session', session);
    await untilDelivery(ada.client, id, { state: 'answered' });
    expect(await ada.client.call('usage', {})).toContainEqual(
      expect.objectContaining({ name, turns: 1, costUsd: null }),
    );
    expect((await recv(session)).stdout).toContain('Every message delivered to it has been read');

    expect((await ada.wilco('leave', '--session', session, '--room', 'x')).rooms).not.toContain('shared:x');
    await ada.wilco('leave', '--session', session);
    expect((await recv(session)).stderr).toContain('has left');
  });

  test("tools and commands in a chat find it by themselves, and a harness's tools never act as the person", async () => {
    const { ada } = workspace;
    const cwd = folder(ada, 'find');
    for (const harness of ['claude', 'codex', 'gemini'] as const) {
      const chat = new Terminal(ada, harness, cwd);
      const call = await chat.tools();
      await expect(call('who')).rejects.toThrow('has not joined');
      await chat.fire('SessionStart');
      expect(await call('rooms', { join: ['found'] })).toContain(`You are find-${harness}, in repo:find, shared:found`);
      const env = {
        claude: { CLAUDE_CODE_SESSION_ID: chat.key },
        codex: { CODEX_THREAD_ID: chat.key },
        gemini: { GEMINI_CLI: '1' },
      };
      expect((await ada.run(['--json', 'recv'], { env: env[harness] })).json.name).toBe(chat.name);
    }
  });
});

onBothEngines('leaving', (engine) => {
  const workspace = sharedWorkspace({ engine, env: { WILCO_LEASE: '6s' } });

  test('open deliveries fail, `sent` counts them separately, and a resumed chat gets them back', async () => {
    const { ada } = workspace;
    const chat = await Terminal.open(ada, 'claude', folder(ada, 'gone'));
    const other = await Terminal.open(ada, 'claude', folder(ada, 'stays'));
    const { session } = chat.record;
    const fetched = await ada.client.send('repo:gone', '@gone-claude one');
    await chat.wilco('recv');
    const unread = await ada.client.send('@gone-claude', 'two');
    await ada.client.send('general', `@${other.name} three`);

    await chat.fire('SessionEnd');
    for (const { id } of [fetched, unread]) await untilDelivery(ada.client, id, { state: 'failed', reason: 'left' });
    const late = await ada.client.send('general', '@gone-claude four');
    expect(late.deliveries).toMatchObject([{ state: 'failed', reason: 'left' }]);
    expect((await threadOf(ada.client, late.id)).at(-1)?.text).toContain('the chat has ended. Resume the chat');
    expect(await ada.wilco('sent')).toMatchObject({ pending: 1, left: 3 });
    expect((await ada.client.call('who', {})).map(({ name }) => name)).toEqual(['ada', other.name]);
    expect(await chat.fire('PostToolUse')).toEqual({});

    const successor = await Terminal.open(ada, 'claude', chat.cwd);
    expect(successor.name).toBe('gone-claude');
    await chat.fire('SessionStart', { source: 'resume' });
    await chat.untilJoined();
    expect(chat.record).toMatchObject({ session, name: 'gone-claude-2' });
    expect((await chat.wilco('recv')).messages.map(({ id }) => id)).toEqual([fetched.id, unread.id, late.id]);
    await chat.wilco('reply', late.id, 'here');
    expect(await ada.wilco('sent')).toMatchObject({ pending: 3, left: 0 });
  });

  test('a chat outlasts its host, and leaves when its process dies, even while the host is down', async () => {
    const { ada, host } = workspace;
    const [first, second] = [
      await Terminal.open(ada, 'claude', folder(ada, 'dies')),
      await Terminal.open(ada, 'claude', folder(ada, 'dies')),
    ];
    const { id } = await ada.client.send('repo:dies', `@${first.name} @${second.name} look`);
    const [dead, alive] = [first.name, second.name];
    await second.fire('UserPromptSubmit');
    await second.wilco('recv');

    await host.kill();
    await untilDelivery(ada.client, id, { to: alive, state: 'held', reason: 'offline' });
    first.process.kill('SIGKILL');
    await host.start();
    await untilDelivery(ada.client, id, { to: dead, state: 'failed', reason: 'left' });
    await untilDelivery(ada.client, id, { to: alive, state: 'working', attempt: 1 });
    second.process.kill('SIGKILL');
    await untilDelivery(ada.client, id, { to: alive, state: 'failed', reason: 'left' });
  });

  test('a chat that starts while the relay is down joins when it is back', async () => {
    const { ada, relay } = workspace;
    await relay.kill();
    const chat = new Terminal(ada, 'claude', folder(ada, 'early'));
    expect((await chat.fire('SessionStart')).context).toContain('early-claude');
    await relay.start();
    expect((await until('it is a member', chat.member)).rooms).toEqual(['repo:early']);
  });
});
