// What every real runtime must do. Each has one workspace, and its cases run in order on one process where they can.

import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import type { PresetName } from '../../src/home/agents.ts';
import { receivedFolder } from '../../src/host/files/received.ts';
import { presets } from '../../src/host/runtimes/presets.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { png } from '../support/png.ts';
import { isAlive, withDescendants } from '../support/processes.ts';
import { describeInBrowser } from '../web/support/browser.ts';
import { pasteImage } from '../web/support/files.ts';
import { type RealRuntime, setUpBench } from './bench.ts';
import { chatsOf } from './harness-chats.ts';
import { casesWithOtherSettings, sandboxCases } from './sandbox-cases.ts';
import { RUNTIME_TIMEOUT_MS } from './terminal.ts';

function cases(preset: PresetName, real: RealRuntime, program: string) {
  const bench = setUpBench(preset, real, program);
  const { ada, model, cwd, isHarness, eventually, status, ask, reaches, expectAnswer, agentTextsIn } = bench;
  const hangs = () => eventually('the model is asked, and hangs', () => model().hanging > 0);

  test('answers, with the model that was chosen', async () => {
    await expectAnswer(await ask('why did the build fail?', { text: 'The disk is full.' }), 'The disk is full.');
    expect(model().asked[0]).toContain('why did the build fail?');
    expect(model().asked[0]).toMatch(new RegExp(`(models/|"model":")${real.model.asked}`));
  });

  if (!real.isBare)
    test("edits in its directory and calls one of Wilco's tools, with no approval", async () => {
      const notes = join(cwd(), 'notes.txt');
      await ada().wilco('send', 'general', 'the deploy password hint is marmalade');
      const search = { tool: /wilco_*search$/, input: { text: 'deploy password hint' } };
      await expectAnswer(await ask('take notes', real.write(notes, 'noted'), search, { text: 'Done.' }), 'Done.');
      expect(readFileSync(notes, 'utf8').trim()).toBe('noted');
      expect(model().asked[0]).not.toContain('marmalade');
      expect(model().asked.join()).toContain('marmalade');
    });

  if (isHarness) {
    test("is no chat, and has its session's tools, though its owner has run `wilco setup`", async () => {
      const family = withDescendants([(await status()).pid as number]);
      const commands = spawnSync('ps', ['-ww', '-o', 'args=', '-p', family.join()], { encoding: 'utf8' }).stdout;
      expect(commands).toMatch(/wilco\.cjs mcp$/m);
      expect(await chatsOf(ada())).toEqual([]);
    });
  }

  test('is shown an image, and reads another file with no approval', async () => {
    const image = png(64, 48);
    const given = [new File([image], 'shot.png'), new File(['the word is tamarind'], 'build.log')];
    const files = await Promise.all(given.map((file) => ada().client.upload(file)));
    const { id: root } = await ada().client.send('general', '', { files });
    const folder = receivedFolder(ada().home, (await status()).pubkey, root);
    const read = real.readsOnlyItsDirectory
      ? undefined
      : real.read?.(join(folder, files[1].sha256.slice(0, 16), 'build.log'));
    model().play(read ?? { tool: /wilco_*download$/, input: { message: root } }, { text: 'Seen.' });
    await expectAnswer((await ada().client.send('general', '@scout look', { replyTo: root })).id, 'Seen.');
    expect(model().asked[0]).toContain(image.toString('base64'));
    expect(model().asked[0]).not.toContain('tamarind');
    expect(model().asked.join()).toContain('tamarind');
  });

  if (preset === 'claude') {
    describeInBrowser('from the web app', ({ signIn }) => {
      test("an image pasted in Chromium is in the model's request", async () => {
        model().play({ text: 'A gradient.' });
        const page = await signIn(ada(), '/dm/scout');
        const box = page.getByRole('textbox', { name: /^Message/ });
        await pasteImage(page, box, png(64, 48, 7));
        await page.getByRole('button', { name: 'Remove image.png' }).waitFor();
        await box.press('Enter');
        const listed = () => ada().client.call('messages.list', { channel: '@scout' });
        const [{ id, files }] = (await eventually('it is sent', listed, ({ messages }) => messages[0])).messages;
        await expectAnswer(id, 'A gradient.');
        const data = Buffer.from(await (await ada().client.download(files[0])).arrayBuffer()).toString('base64');
        const { messages } = JSON.parse(model().asked[0].replace(/^\S+ /, ''));
        expect(messages.flatMap(({ content }) => content)).toContainEqual(
          expect.objectContaining({ type: 'image', source: { type: 'base64', media_type: 'image/png', data } }),
        );
      });
    });
  }

  test('gives up its call to the model when it is cancelled', async () => {
    const id = await ask('think hard', 'hang');
    await hangs();
    await ada().wilco('cancel', id);
    await reaches(id, { state: 'cancelled' });
    await eventually('the call is given up', () => model().hanging === 0);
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

  sandboxCases(bench, real);
  real.more?.(bench);

  test.each([
    [429, 'quota'],
    [402, 'quota'],
    [401, 'login'],
  ] as const)("after a %i its work is held for %s, and then answered with nobody's help", async (code, reason) => {
    const id = await ask('go on', { status: code });
    await reaches(id, { state: 'held', reason });
    await expectPlainError();
    if (reason === 'login') expect((await status()).lastError?.text).toContain('wilco agents login scout');

    model().play({ text: 'Back again.' });
    await expectAnswer(id, 'Back again.');
  });

  test('answers after kill -9 in mid-turn, and leaves no process of the dead one', async () => {
    const id = await ask('keep at it', 'hang');
    await hangs();
    const { pid } = await eventually('its process is known', status, (agent) => agent.pid !== null);
    const family = withDescendants([pid as number]);
    model().play({ text: 'Recovered.' });
    process.kill(pid as number, 'SIGKILL');

    await expectAnswer(id, 'Recovered.');
    expect((await status()).pid).not.toBe(pid);
    await eventually('its descendants are gone', () => !family.some(isAlive));
  });

  casesWithOtherSettings(bench, real);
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
