import { expect, test } from 'vitest';
import { sharedWorkspace } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, messageRow, untilText } from './support/browser.ts';

describeInBrowser('getting in', ({ signIn }) => {
  const workspace = sharedWorkspace({ run: 'relay' });

  test('a sign-in link leads into the workspace, which is live', async () => {
    const { client } = workspace.ada;
    const page = await signIn(workspace.ada);
    expect(new URL(page.url()).pathname).toBe('/welcome');
    await page.getByRole('link', { name: 'general' }).click();
    const { id } = await client.send('general', 'hello');
    await untilText(messageRow(page, id), 'hello');
    await expectAccessible(page);
  });
});
