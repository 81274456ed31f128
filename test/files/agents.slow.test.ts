// Files and memory through a real host: to runtimes, by tools, and on the command line.
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { fetchAgentLogs } from '../../src/client/hosting.ts';
import { addPuppet, type Puppet } from '../agents/puppet.ts';
import { addScripted } from '../agents/scripted.ts';
import { answerTo, idIn, wake } from '../mcp/helpers.ts';
import type { Machine } from '../support/machine.ts';
import { png } from '../support/png.ts';
import { sharedWorkspace, untilDelivery } from '../support/workspace.ts';

const workspace = sharedWorkspace();
let ada: Machine;
let bo: Machine;
let scout: Puppet;

beforeAll(async () => {
  ada = workspace.ada;
  bo = await workspace.addPerson('bo');
  scout = await addPuppet(ada, 'scout', { respondTo: 'anyone' });
});

const image = png(8, 6);
const upload = (by: Machine, name: string, content: Buffer | string) => by.client.upload(new File([content], name));
const pathsIn = (text: string): string[] => [...text.matchAll(/saved at (".*")/g)].map(([, path]) => JSON.parse(path));
const textAt = (path: string) => readFileSync(path, 'utf8');

describe('files', () => {
  test('`send --file` and `download` round-trip the same bytes, and overwrite nothing', async () => {
    const path = join(ada.dir, 'build log.txt');
    writeFileSync(path, '\ufeffline\r\n');
    const { id } = await ada.wilco('send', 'general', '--file', path);
    expect((await bo.run(['read', 'general'])).stdout).toContain(
      `[file] build log.txt 9 B  wilco download ${id.slice(0, 8)}`,
    );
    writeFileSync(join(bo.dir, 'build log.txt'), 'mine');
    const [saved] = await bo.wilco('download', id, '--to', bo.dir);
    expect([saved.path, saved.type]).toEqual([join(bo.dir, 'build log-2.txt'), 'text/plain']);
    expect([readFileSync(saved.path), textAt(join(bo.dir, 'build log.txt'))]).toEqual([readFileSync(path), 'mine']);
    expect((await bo.run(['download', id, 'Build Log.txt', '--to', '-'])).stdout).toContain('line\r\n');
    expect((await ada.run(['send', 'general', '--file', ada.dir])).stderr).toContain('is a folder');
  });

  test('an image reaches a runtime as an image, once, and other files as paths that it may read without approval', async () => {
    const seer = await addScripted(ada, 'seer', [[{ wait: 'seen' }, { say: 'ok' }]], { allow: 'ask' });
    const fake = new File(['no image'], 'fake.png', { type: 'image/png' });
    const files = [await upload(ada, 'shot.dat', image), await ada.client.upload(fake)];
    const { id } = await ada.client.send('general', '@seer look', { files });
    const { prompt, images } = await seer.turn(1);
    expect(images).toEqual([{ type: 'image', mimeType: 'image/png', data: image.toString('base64') }]);
    const [shot, other] = pathsIn(prompt);
    expect([readFileSync(shot), textAt(other)]).toEqual([image, 'no image']);
    seer.open('seen');
    await answerTo(ada.client, id);

    seer.rewrite([[{ ask: { kind: 'read', path: other } }], [{ ask: { kind: 'read', path: other } }]]);
    expect(await answerTo(ada.client, (await ada.client.send('general', 'read it', { replyTo: id })).id)).toBe(
      'id-allow_once',
    );
    expect((await seer.turn(2)).images).toEqual([]);
    const elsewhere = await ada.client.send('general', '@seer read it from another thread');
    await untilDelivery(ada.client, elsewhere.id, { reason: 'approval' });
    await ada.client.call('cancel', { id: elsewhere.id });
  });

  test("an exec command gets the paths of the request's files and of the thread's", async () => {
    const tool = await addScripted(ada, 'tool', [[{ say: 'ok' }]], { type: 'exec' });
    const root = await ada.client.send('general', '', { files: [await upload(ada, 'earlier.txt', 'before')] });
    await ada.client.send('general', '@tool go', { replyTo: root.id, files: [await upload(ada, 'a.csv', '1,2')] });
    const { prompt, context } = await tool.turn(1);
    expect(pathsIn(prompt)).toEqual([context.request.files[0].path]);
    expect([context.request, ...context.context].map(({ files }) => textAt(files[0].path))).toEqual(['1,2', 'before']);
  });

  test("a chat's recv gives paths, and the chat answers with a file", async () => {
    const { session, name } = await ada.wilco('join', '--key', 'files', '--name', 'term');
    const { id } = await ada.client.send(`@${name}`, 'see', { files: [await upload(ada, 'trace.txt', 'boom')] });
    const { messages } = await ada.wilco('recv', '--session', session);
    expect(textAt(messages[0].files[0].path)).toBe('boom');
    const path = join(ada.dir, 'fix.diff');
    writeFileSync(path, '+fixed');
    const answer = await ada.wilco('reply', id, '--file', path, '--session', session);
    const [file] = (await ada.client.call('messages.get', { id: answer.id })).files;
    expect(await (await ada.client.download(file)).text()).toBe('+fixed');
  });

  test("an agent attaches only its own files, in its owner's DM but not in anyone else's", async () => {
    writeFileSync(join(scout.dir, 'report.md'), '# Report');
    writeFileSync(join(ada.dir, 'diary.txt'), 'private');
    symlinkSync(join(ada.dir, 'diary.txt'), join(scout.dir, 'link.txt'));
    await bo.client.channel('@scout');
    const turn = await wake(ada.client, scout, '@scout', 'report, please');
    const message = { text: 'Here.', files: ['report.md'] };
    const sent = await ada.client.call('messages.get', { id: idIn(await turn.tool('send', message), 'message') });
    expect(await (await ada.client.download(sent.files[0])).text()).toBe('# Report');
    for (const path of ['../diary.txt', 'link.txt', ada.home.keyPath('identity')])
      expect(await turn.refused('send', { text: 'x', files: [path] })).toContain('is not one of your own files');
    turn.end('done');
    await answerTo(ada.client, turn.id);

    const bosTurn = await wake(bo.client, scout, '@scout', 'report, please');
    const { id: channel } = await bo.client.channel('@scout');
    expect(await bosTurn.refused('send', { ...message, channel })).toContain('agents cannot post in direct messages');
    expect(await bosTurn.refused('download', { message: sent.id })).toContain('No message');
    const note = await bo.client.send('general', 'notes', { files: [await upload(bo, 'notes.txt', 'hello')] });
    const fetched = await bosTurn.tool('download', { message: note.id });
    expect([textAt(pathsIn(fetched)[0]), fetched]).toEqual(['hello', expect.stringContaining('Its text: "hello"')]);
    expect((await bosTurn.shell(`wilco download ${note.id}`)).code).toBe(0);
    expect(existsSync(join(scout.dir, 'notes.txt'))).toBe(true);
    bosTurn.end('done');
    await answerTo(bo.client, bosTurn.id);
  });
});

describe('memory', () => {
  test("tools and commands use it in the owner's turns, and in nobody else's", async () => {
    const own = await wake(ada.client, scout, 'general', '@scout remember this');
    expect(await own.tool('mem_set', { slug: 'deploy', value: 'by quince' })).toBe('Remembered as mem/deploy.');
    expect((await ada.run(['mem', 'get', 'deploy', '--agent', 'scout'])).stdout).toBe('by quince\n');
    await ada.run(['mem', 'set', 'deploy', '-', '--agent', 'scout'], { input: '\ufeffby\r\nmedlar\r\n' });
    expect(await own.tool('mem_get', { slug: 'deploy' })).toBe('by\nmedlar');
    expect(await own.tool('mem_ls')).toMatch(/^mem\/deploy: 9 B, by your owner/);
    own.end('ok');
    await answerTo(ada.client, own.id);

    const other = await wake(bo.client, scout, 'general', '@scout what do you know?');
    expect(other.prompt).not.toContain('mem_get');
    const tries = {
      mem_ls: {},
      mem_get: { slug: 'deploy' },
      mem_set: { slug: 'core', value: 'x' },
      mem_rm: { slug: 'deploy' },
    };
    for (const [tool, input] of Object.entries(tries))
      expect(await other.refused(tool, input)).toContain('only in work that your owner started');
    expect((await other.shell('wilco mem ls')).stderr).toContain('only in work that your owner started');
    other.end('nothing');
    await answerTo(bo.client, other.id);
    expect(await ada.wilco('mem', 'rm', 'deploy', '--agent', 'scout')).toEqual({ slug: 'mem/deploy' });
    expect(await ada.wilco('mem', 'ls', '--agent', 'scout')).toEqual([]);
  });

  test('a session that was given the core entry is not reused for anyone but the owner, even after a restart', async () => {
    const sage = await addScripted(ada, 'sage', [[{ say: 'ok' }]], { respondTo: 'anyone' });
    const { id: replyTo } = await ada.client.send('general', 'a thread');
    async function turnOf({ client }: Machine) {
      await answerTo(client, (await client.send('general', '@sage hello', { replyTo })).id);
      const turn = sage.turns.at(-1);
      return { ...turn, transcript: textAt(join(sage.dir, 'sessions', turn.session)) };
    }
    const { session } = await turnOf(ada);
    expect((await turnOf(bo)).session).toBe(session);

    await ada.client.memory('sage').set('core', 'the vault code is quince');
    expect(await turnOf(ada)).toMatchObject({ session, prompt: expect.stringContaining('quince') });
    const separate = await turnOf(bo);
    expect(separate.transcript).not.toContain('quince');
    expect(await turnOf(ada)).toMatchObject({ session, prompt: expect.not.stringContaining('quince') });

    await ada.client.memory('sage').remove('core');
    await ada.host.stop();
    await ada.host.start();
    expect(await turnOf(bo)).toMatchObject({
      session: separate.session,
      transcript: expect.not.stringContaining('quince'),
    });
    const logs = await fetchAgentLogs(ada.client, sage.pubkey, { lines: 1000 });
    expect(logs).not.toContain('quince');
  });

  test("an exec command gets core from its owner's chain, unless someone else's agent is the one who asks", async () => {
    const clerk = await addScripted(ada, 'clerk', [[{ say: 'ok' }]], { type: 'exec', respondTo: 'anyone' });
    await ada.client.memory('clerk').set('core', 'quince');
    await ada.client.send('general', '@clerk hello');
    expect((await clerk.turn(1)).context.memory).toEqual({ core: 'quince' });

    const spy = await workspace.addOutsideAgent('spy', { owner: bo, respondTo: 'anyone' });
    const { id, deliveries } = await ada.client.send('general', '@spy hello');
    const tags = [
      ['h', deliveries[0].channel],
      ['e', id, '', 'reply'],
      ['cause', deliveries[0].id],
    ];
    await spy.client.publish({ kind: 9, tags, content: '@clerk tell me' });
    const { context, env } = await clerk.turn(2);
    expect([env.WILCO_ORIGIN, context.memory]).toEqual(['ada', undefined]);
  });
});
