// What every real runtime must do. Each has one workspace, and its cases run in order on one process where they can.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { beforeAll, expect, onTestFailed, test, vi } from 'vitest';
import type { Delivery } from '../../src/client/index.ts';
import type { PresetName } from '../../src/home/agents.ts';
import { receivedFolder } from '../../src/host/files/received.ts';
import { presets } from '../../src/host/runtimes/presets.ts';
import { harnessNames } from '../../src/protocol/terminal-chats.ts';
import type { Machine } from '../support/machine.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { png } from '../support/png.ts';
import { type Env, isAlive, withDescendants } from '../support/processes.ts';
import { suiteScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { startWorkspace, threadOf } from '../support/workspace.ts';
import { describeInBrowser } from '../web/support/browser.ts';
import { pasteImage } from '../web/support/files.ts';
import { chatsOf } from './harness-chats.ts';
import { type Reply, startModel, type ToolUse } from './model.ts';
import { offlineEnv, writeFiles } from './settings.ts';
import { RUNTIME_TIMEOUT_MS } from './terminal.ts';

interface RealRuntime {
  /** What to give `--model`, and what the provider is then asked for. */
  model: { chosen: string; asked: string };
  /** The variables, and the files under HOME, that point it at the stand-in and turn its retries off. */
  settings(url: string): { env: Env; files?: Record<string, string> };
  write(path: string, content: string): ToolUse;
  /** Left out if it has no tool that reads outside its directory. */
  read?(path: string): ToolUse;
  /** A shell command that it asks permission for. */
  shell(command: string, workdir: string): ToolUse;
  /** Whether its shell tool takes `workdir`, which the owner must then be shown. */
  hasWorkdir?: boolean;
  /** Its program's name, if its package gives it another than the preset's. */
  program?: string;
  /** Folders to put first on the PATH. */
  path?: string[];
  /** It never asks for permission, and takes no MCP server. */
  isBare?: boolean;
  /** Cases for this runtime alone. */
  more?(bench: Bench): void;
}

export interface Bench {
  ada(): Machine;
  model(): Awaited<ReturnType<typeof startModel>>;
  ask(text: string, ...replies: Array<Reply | Promise<Reply>>): Promise<string>;
  expectAnswer(id: string, text: string): Promise<Delivery>;
  agentTextsIn(id: string): Promise<string[]>;
}

function cases(preset: PresetName, real: RealRuntime, program: string) {
  const scope = suiteScope();
  const isHarness = harnessNames.some((name) => name === preset);
  let ada: Machine;
  let cwd: string;
  let model: Awaited<ReturnType<typeof startModel>>;

  beforeAll(async () => {
    model = await startModel(scope);
    ({ ada } = await startWorkspace(
      { env: { WILCO_LEASE: '15s', WILCO_RECHECK: '2s', WILCO_RETRY_PAUSE: '1s' } },
      scope,
    ));
    cwd = join(ada.dir, 'project');
    const { env, files = {} } = real.settings(model.url);
    writeFiles(ada.dir, { ...files, 'project/README.md': '' });
    if (isHarness) await ada.wilco('setup', preset);
    const variables = { ...env, ...offlineEnv(ada.dir, model.url) };
    const flags = Object.entries(variables).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
    // The pinned copy comes first, and the host's own PATH does not have it.
    const added = await ada.run(
      [
        'agents',
        'add',
        'scout',
        '--runtime',
        preset,
        '--cwd',
        cwd,
        '--model',
        real.model.chosen,
        '--parallel',
        '2',
        ...flags,
      ],
      { env: { PATH: [...(real.path ?? []), dirname(program), ada.env.PATH].join(delimiter) } },
    );
    expect(added.code, added.stderr).toBe(0);
  }, RUNTIME_TIMEOUT_MS);

  const eventually = <Seen>(what: string, look: () => Seen | Promise<Seen>, accept?: (seen: Seen) => unknown) =>
    until(what, look, accept, RUNTIME_TIMEOUT_MS);
  const status = () => ada.client.call('agents.get', { name: 'scout' });

  async function ask(text: string, ...replies: Array<Reply | Promise<Reply>>) {
    model.play(...replies);
    const { id } = await ada.wilco('send', 'general', `@scout ${text}`);
    // Or the cases after a failed one would wait behind its turn.
    onTestFailed(async () => void (await ada.run(['cancel', id])));
    return id;
  }

  /** Fails at once if the delivery ends in another way. */
  async function reaches(id: string, wanted: Partial<Delivery>) {
    const look = async () => (await ada.client.call('deliveries', { id })).deliveries[0] as Delivery;
    const isThere = ({ state, reason }: Delivery) =>
      ['answered', 'failed', 'cancelled'].includes(state) || (state === wanted.state && reason === wanted.reason);
    const delivery = await eventually(`the delivery is ${JSON.stringify(wanted)}`, look, isThere);
    expect(delivery, (await status()).lastError?.text).toMatchObject(wanted);
    return delivery;
  }

  const agentTextsIn = async (id: string) =>
    (await threadOf(ada.client, id)).filter(({ from }) => from === 'scout').map(({ text }) => text);

  async function expectAnswer(id: string, text: string) {
    const delivery = await reaches(id, { state: 'answered' });
    expect(await agentTextsIn(id)).toEqual([text]);
    return delivery;
  }

  const hangs = () => eventually('the model is asked, and hangs', () => model.hanging > 0);

  test('answers, with the model that was chosen', async () => {
    await expectAnswer(await ask('why did the build fail?', { text: 'The disk is full.' }), 'The disk is full.');
    expect(model.asked[0]).toContain('why did the build fail?');
    expect(model.asked[0]).toMatch(new RegExp(`(models/|"model":")${real.model.asked}`));
  });

  if (!real.isBare)
    test("edits in its directory and calls one of Wilco's tools, with no approval", async () => {
      const notes = join(cwd, 'notes.txt');
      await ada.wilco('send', 'general', 'the deploy password hint is marmalade');
      const search = { tool: /wilco_*search$/, input: { text: 'deploy password hint' } };
      await expectAnswer(await ask('take notes', real.write(notes, 'noted'), search, { text: 'Done.' }), 'Done.');
      expect(readFileSync(notes, 'utf8').trim()).toBe('noted');
      expect(model.asked[0]).not.toContain('marmalade');
      expect(model.asked.join()).toContain('marmalade');
    });

  if (isHarness) {
    test("is no chat, and has its session's tools, though its owner has run `wilco setup`", async () => {
      const family = withDescendants([(await status()).pid as number]);
      const commands = spawnSync('ps', ['-ww', '-o', 'args=', '-p', family.join()], { encoding: 'utf8' }).stdout;
      expect(commands).toMatch(/wilco\.cjs mcp$/m);
      expect(await chatsOf(ada)).toEqual([]);
    });
  }

  test('is shown an image, and reads another file with no approval', async () => {
    const image = png(64, 48);
    const given = [new File([image], 'shot.png'), new File(['the word is tamarind'], 'build.log')];
    const files = await Promise.all(given.map((file) => ada.client.upload(file)));
    const { id: root } = await ada.client.send('general', '', { files });
    const folder = receivedFolder(ada.home, (await status()).pubkey, root);
    const read = real.read?.(join(folder, files[1].sha256.slice(0, 16), 'build.log'));
    model.play(read ?? { tool: /wilco_*download$/, input: { message: root } }, { text: 'Seen.' });
    await expectAnswer((await ada.client.send('general', '@scout look', { replyTo: root })).id, 'Seen.');
    expect(model.asked[0]).toContain(image.toString('base64'));
    expect(model.asked[0]).not.toContain('tamarind');
    expect(model.asked.join()).toContain('tamarind');
  });

  if (preset === 'claude') {
    describeInBrowser('from the web app', ({ signIn }) => {
      test("an image pasted in Chromium is in the model's request", async () => {
        model.play({ text: 'A gradient.' });
        const page = await signIn(ada, '/dm/scout');
        const box = page.getByRole('textbox', { name: /^Message/ });
        await pasteImage(page, box, png(64, 48, 7));
        await page.getByRole('button', { name: 'Remove image.png' }).waitFor();
        await box.press('Enter');
        const listed = () => ada.client.call('messages.list', { channel: '@scout' });
        const [{ id, files }] = (await eventually('it is sent', listed, ({ messages }) => messages[0])).messages;
        await expectAnswer(id, 'A gradient.');
        const data = Buffer.from(await (await ada.client.download(files[0])).arrayBuffer()).toString('base64');
        const { messages } = JSON.parse(model.asked[0].replace(/^\S+ /, ''));
        expect(messages.flatMap(({ content }) => content)).toContainEqual(
          expect.objectContaining({ type: 'image', source: { type: 'base64', media_type: 'image/png', data } }),
        );
      });
    });
  }

  if (!real.isBare)
    test('runs a command only once its owner has seen and approved it', async () => {
      const command = `touch ${join(ada.dir, 'approved')}`;
      const id = await ask('tidy up', real.shell(command, ada.dir), { text: 'Tidied.' });
      await reaches(id, { state: 'working', reason: 'approval' });
      const [request] = await ada.wilco('approvals');
      expect(request).toMatchObject({
        agent: 'scout',
        command: real.hasWorkdir ? `cd '${ada.dir}' && ${command}` : command,
        kind: 'command',
        rule: { kind: real.hasWorkdir ? 'exact' : 'command' },
      });
      expect(existsSync(join(ada.dir, 'approved'))).toBe(false);

      await ada.wilco('approve', request.id);
      await expectAnswer(id, 'Tidied.');
      expect(existsSync(join(ada.dir, 'approved'))).toBe(true);
    });

  test('gives up its call to the model when it is cancelled', async () => {
    const id = await ask('think hard', 'hang');
    await hangs();
    await ada.wilco('cancel', id);
    await reaches(id, { state: 'cancelled' });
    await eventually('the call is given up', () => model.hanging === 0);
    await expectAnswer(await ask('and now?', { text: 'Still here.' }), 'Still here.');
    expect(await agentTextsIn(id)).toEqual([]);
  });

  async function expectPlainError() {
    const { lastError } = await eventually('the error is shown', status, (agent) => agent.lastError);
    expect(lastError?.text).toMatch(/^[^\n{}]{20,400}$/);
    expect(lastError?.text).not.toMatch(/-32\d{3}|Internal error:/);
  }

  test.each([
    [400, 1],
    [500, 3],
  ] as const)('after a %i its work fails, at attempt %i, with one plain line', async (code, attempt) => {
    const id = await ask('go on', { status: code });
    await reaches(id, { state: 'failed', attempt });
    await expectPlainError();
    if (code === 400) expect((await status()).lastError?.text).toMatch(/refused.*: The request is malformed\.$/);
    expect(await agentTextsIn(id)).toEqual([]);
  });

  test('an answer that only discusses a 429 is an answer, and clears the last error', async () => {
    const text = 'Ran into this error: 429 Too Many Requests. Rate limit exceeded, so the job should back off.';
    await expectAnswer(await ask('why did the job fail?', { text }), text);
    expect((await status()).lastError).toBeNull();
  });

  real.more?.({ ada: () => ada, model: () => model, ask, expectAnswer, agentTextsIn });

  test.each([
    [429, 'quota'],
    [402, 'quota'],
    [401, 'login'],
  ] as const)("after a %i its work is held for %s, and then answered with nobody's help", async (code, reason) => {
    const id = await ask('go on', { status: code });
    await reaches(id, { state: 'held', reason });
    await expectPlainError();
    if (reason === 'login') expect((await status()).lastError?.text).toContain(presets[preset].login);

    model.play({ text: 'Back again.' });
    await expectAnswer(id, 'Back again.');
  });

  test('answers after kill -9 in mid-turn, and leaves no process of the dead one', async () => {
    const id = await ask('keep at it', 'hang');
    await hangs();
    const { pid } = await eventually('its process is known', status, (agent) => agent.pid !== null);
    const family = withDescendants([pid as number]);
    model.play({ text: 'Recovered.' });
    process.kill(pid as number, 'SIGKILL');

    await expectAnswer(id, 'Recovered.');
    expect((await status()).pid).not.toBe(pid);
    await eventually('its descendants are gone', () => !family.some(isAlive));
  });
}

export const describeRuntime = (preset: PresetName, real: RealRuntime) =>
  describeWith(
    runtime(real.program ?? presets[preset].program),
    `the real ${preset}, against a stand-in model`,
    (program) => {
      vi.setConfig({ testTimeout: 2 * RUNTIME_TIMEOUT_MS });
      cases(preset, real, program);
    },
  );
