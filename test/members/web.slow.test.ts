import { expect, test } from 'vitest';
import { createSignInLink } from '../../src/client/sign-in.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, untilText } from '../web/support/browser.ts';
import { button } from '../web/support/chat.ts';
import { addBusyPerson, invite } from './support.ts';

describeInBrowser('Settings', ({ open }) => {
  test('the owner revokes an invite, removes a person and hands the workspace over', async () => {
    const relay = await relayOn(sqlite);
    const [, spare] = await Promise.all([addBusyPerson(relay), invite(relay.ada, 1), relay.person('cy')]);
    const page = await open(await createSignInLink(relay.ada.wilco, relay.ada.key));
    await page.getByRole('heading', { level: 1 }).waitFor();
    await page.goto('/settings');
    const [people, invites] = ['People', 'Invites'].map((name) => page.getByRole('region', { name }));
    const dialog = page.getByRole('dialog');
    async function choose(name: string, action: string) {
      await button(page, `Actions for ${name}`).click();
      await page.getByRole('menuitem', { name: action }).click();
    }

    await untilText(invites, /made by ada\s*4 uses left.*Joined: bo/);
    await button(page, `Revoke ${spare.id.slice(0, 8)}`).click();
    await dialog.getByRole('button', { name: 'Revoke' }).click();
    await invites.getByText(spare.id.slice(0, 8)).waitFor({ state: 'detached' });

    await choose('bo', 'Remove from the workspace');
    await untilText(dialog, /builder.*desktop.*flow \d+.*made by ada.*fix the login/s);
    await expectAccessible(page);
    await dialog.getByRole('button', { name: 'Remove' }).click();
    await untilText(invites, 'There are no open invites.');

    await choose('cy', 'Hand the workspace over');
    await untilText(dialog, 'you will be an admin');
    await dialog.getByRole('button', { name: 'Hand over' }).click();
    await untilText(people, /ada workspace admin.*cy workspace owner/s);
    await button(page, 'Actions for cy').click();
    await page.getByRole('menuitem').first().waitFor();
    expect(await page.getByRole('menuitem').allInnerTexts()).toEqual(['Send a message']);
  });
});
