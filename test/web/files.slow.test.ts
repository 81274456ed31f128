import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addEcho } from '../agents/puppet.ts';
import { png } from '../support/png.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, messageRow, untilText } from './support/browser.ts';
import { drop, pasteImage } from './support/files.ts';

describeInBrowser('files and memory in the web app', ({ signIn }) => {
  const workspace = sharedWorkspace({ run: 'relay' });
  const newest = async () => (await workspace.ada.client.call('messages.list', { channel: 'general' })).messages.at(-1);

  test('pasted, dropped and picked files go with the message, which waits for them', async () => {
    const page = await signIn(workspace.ada, `/c/${(await workspace.ada.client.channel('general')).id}`);
    const box = page.getByRole('textbox', { name: /^Message/ });
    await pasteImage(page, box, png(320, 200));
    await drop(box, 'page.html', '<script>alert(1)</script>');
    const huge = join(workspace.ada.dir, 'huge.iso');
    writeFileSync(huge, Buffer.alloc(26 << 20));
    await page.locator('input[type=file]').setInputFiles(huge);
    await untilText(page.getByRole('alert'), 'huge.iso. The file is 26 MB, and the limit for a file is 25 MB');
    await box.fill('see these');
    await box.press('Enter');
    await page.getByText('Remove the failed files before you send').waitFor();
    await page.getByRole('button', { name: 'Remove huge.iso' }).click();
    await page.getByRole('progressbar').last().waitFor({ state: 'detached' });

    await page.route('**/upload', (route) => route.abort(), { times: 1 });
    await drop(box, 'slow.txt', 'at last');
    const retry = page.getByRole('button', { name: 'Retry' });
    await retry.waitFor();
    const held = new Promise<() => unknown>((hold) => page.route('**/upload', (route) => hold(() => route.continue())));
    await retry.click();
    await page.getByRole('progressbar', { name: 'Uploading slow.txt' }).waitFor();
    await box.press('Enter');
    await page.getByText('Sends when the upload is done').waitFor();
    await expectAccessible(page);
    (await held)();
    const sent = await until('it is stored', newest);
    expect([sent.text, ...sent.files.map(({ name }) => name)]).toEqual([
      'see these',
      'image.png',
      'page.html',
      'slow.txt',
    ]);
  });

  test('a reader sees an image, and saves any other file', async () => {
    const { client } = workspace.ada;
    const given = [new File([png(320, 200)], 'image.png'), new File(['<script>alert(1)</script>'], 'page.html')];
    const sent = await client.send('general', '', { files: await Promise.all(given.map((it) => client.upload(it))) });
    const reader = await signIn(await workspace.addPerson('bo'), `/m/${sent.id}`);
    const row = messageRow(reader, sent.id);
    const width = () => row.getByRole('img', { name: 'image.png' }).evaluate((img) => img.naturalWidth);
    await until('the image is shown', width, (pixels) => pixels === 320);
    const saving = reader.waitForEvent('download');
    await row.getByRole('button', { name: /Download page.html/ }).click();
    const saved = await saving;
    expect([saved.suggestedFilename(), readFileSync(await saved.path(), 'utf8')]).toEqual([
      'page.html',
      '<script>alert(1)</script>',
    ]);
    await expectAccessible(reader);
    await row.getByRole('button', { name: 'View image.png' }).click();
    await untilText(reader.getByRole('dialog'), '320 × 200');
  });

  test("an agent's memory is on its page for its owner, who can add, change and remove", async () => {
    const { ada } = workspace;
    await addEcho(ada, 'echo');
    const memory = ada.client.memory('echo');
    const page = await signIn(ada, '/agents/echo');
    const section = page.getByRole('region', { name: 'Memory' });
    const press = (name: string) => page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
    await untilText(section, 'No entries yet');
    await section.getByRole('button', { name: 'Add' }).click();
    await page.getByLabel('Text').fill('Be <b>brief</b>.');
    await expectAccessible(page);
    await press('Save');
    await untilText(section, 'Be <b>brief</b>.');
    expect(await memory.get('core')).toMatchObject({ value: 'Be <b>brief</b>.', by: 'owner' });
    await expectAccessible(page);

    await section.getByRole('button', { name: 'Edit core' }).click();
    await memory.set('core', 'changed elsewhere');
    await press('Save');
    await untilText(page.getByRole('alert'), 'has changed since you opened it');
    await press('Cancel');
    await untilText(section, 'changed elsewhere');
    await section.getByRole('button', { name: 'Remove core' }).click();
    await press('Remove');
    await untilText(section, 'No entries yet');
    expect(await memory.list()).toEqual([]);
  });
});
