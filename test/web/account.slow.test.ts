// These run on plain HTTP, where browsers have no clipboard API and no locks.
import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { fetchAccount } from '../../src/client/keys.ts';
import { Transport } from '../../src/client/transport.ts';
import { Key } from '../../src/protocol/keys.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { parseRecoveryCode } from '../../src/protocol/recovery-code.ts';
import { addRecovery, rotate } from '../keys/support.ts';
import { createManualHost } from '../support/manual-host.ts';
import type { TestRelay } from '../support/relay.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, untilText } from './support/browser.ts';
import { button, composer, rowWith, say, sidebarLink } from './support/chat.ts';
import { ON_A_LAN, relayOnLan } from './support/lan.ts';

const dialog = (page: Page) => page.getByRole('dialog');
const offer = (page: Page) => page.locator('.recovery-offer');

/** A client with the key that the browser has now. */
const actorIn = async (relay: TestRelay, page: Page) =>
  relay.actor('bo', Key.parse(await page.evaluate<string>(`localStorage.getItem('wilco.key')`)));

async function loseStorage(page: Page) {
  await page.evaluate('localStorage.clear(); sessionStorage.clear()');
  await page.goto('/');
  await untilText(page.getByRole('heading'), 'Sign in to Wilco');
}

/** The relay makes each change of key, and the page does not get the reply. */
const loseReplies = (page: Page) =>
  page.evaluate(`{
    const send = fetch;
    window.fetch = async (url, request) => {
      const response = await send(url, request);
      if (url.endsWith('/keys.change')) throw new TypeError('Failed to fetch');
      return response;
    };
  }`);

async function startRotation(page: Page) {
  await button(page, 'Settings').click();
  await button(page, 'Sign out everywhere else').click();
  await untilText(dialog(page), 'Your hosts follow the new key');
}

describeInBrowser(
  'an account in the browser',
  ({ open }) => {
    test('a person who loses their storage gets back in by the recovery code, and then by a reset link', async () => {
      const { relay, withPort, linkFor } = await relayOnLan();
      const page = await open(withPort((await relay.ada.wilco.call('links.invite', {})).url));
      await page.getByLabel('Your name').fill('Bo');
      await button(page, 'Join').click();
      await button(page, 'Make the code').click();
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download').click()]);
      const file = await download.path();
      const code = await page.locator('.recovery-code').innerText();
      expect(readFileSync(file, 'utf8')).toMatch(/http:\/\/wilco\.test:\d+\nHandle: +bo\n/);
      expect(parseRecoveryCode(readFileSync(file, 'utf8')).pubkey).toBe(parseRecoveryCode(code).pubkey);
      await expectAccessible(page);
      await button(page, 'Done').click();
      await offer(page).waitFor({ state: 'detached' });

      const [bo, cy] = [await actorIn(relay, page), await relay.person('cy')];
      const host = await createManualHost(relay, bo, 'desktop');
      await host.place('builder');
      await relay.ada.wilco.send('@bo', 'not read yet');
      await cy.wilco.send('@bo', 'read already');
      await bo.wilco.send('@cy', 'my reply');
      await sidebarLink(page, 'cy').click();
      await rowWith(page, 'my reply').waitFor();
      await untilText(sidebarLink(page, 'cy'), /^cy$/);

      async function expectAllAsItWas() {
        await untilText(sidebarLink(page, 'ada'), /unread\s+1/);
        expect(await sidebarLink(page, 'cy').innerText()).toBe('cy');
        await sidebarLink(page, 'cy').click();
        await rowWith(page, 'read already').waitFor();
        // Only one's own message can be edited.
        await composer(page).press('ArrowUp');
        await expect.poll(() => page.locator('.post textarea').inputValue()).toBe('my reply');
        await sidebarLink(page, 'Agents').click();
        await untilText(page.getByRole('row'), 'builder');
      }

      await loseStorage(page);
      await button(page, 'Use a recovery code').click();
      await page.getByLabel('Recovery code').fill(code.slice(0, -1));
      await button(page, 'Recover my account').click();
      await untilText(page.getByRole('alert'), 'a wrong or missing character');
      await page.locator('input[type=file]').setInputFiles(file);
      await page.getByText(/^From /).waitFor();
      await loseReplies(page);
      await button(page, 'Recover my account').click();
      await untilText(dialog(page), /You are back in.*Host desktop.*Your recovery code still works/s);
      await button(page, 'Done').click();
      await expectAllAsItWas();

      const admin = await open(await linkFor(relay.ada));
      await button(admin, 'Settings').click();
      await button(admin, 'Actions for bo').click();
      await admin.getByRole('menuitem', { name: 'Reset key…' }).click();
      await untilText(dialog(admin), /recovery code stops working.*desktop.*builder/s);
      await button(admin, 'Make a reset link').click();
      const link = withPort(await admin.getByLabel('Reset link').inputValue());
      await admin.goto(link);
      await untilText(admin.getByRole('main'), 'This browser is signed in as ada');
      await button(admin, 'Cancel').click();

      await loseStorage(page);
      await page.goto(link);
      await untilText(page.getByRole('main'), /recovery code stops working.*desktop.*builder/s);
      await button(page, 'Reset my key').click();
      await untilText(dialog(page), /Host desktop\s+Run wilco hosts confirm.*You have no recovery code/s);
      await button(page, 'Done').click();
      await offer(page).waitFor();
      await expectAllAsItWas();
      await sidebarLink(admin, 'general').click();
      await untilText(admin.getByRole('article', { name: 'Notice' }), "bo's account has a new key");
      await admin.goto(link);
      await untilText(admin.getByRole('alert'), 'This link has been used');
    });

    test("signing out everywhere else keeps this browser's tabs and unsent text, and tells another browser at once", async () => {
      const { relay, linkFor } = await relayOnLan();
      const bo = await relay.person('bo');
      const [page, other] = await Promise.all([open(await linkFor(bo)), open(await linkFor(bo))]);
      await composer(other).fill('a draft elsewhere');
      await composer(page).waitFor();
      const tab = await page.context().newPage();
      await tab.goto('/');
      await tab.route('**/publish', (route) => route.abort());
      await say(tab, 'still unsent');
      await untilText(tab.getByRole('alert'), 'Not sent');
      await composer(tab).fill('a draft');

      await startRotation(page);
      await button(page, 'Replace my key').dblclick();
      await untilText(other.getByRole('heading'), 'Your key was replaced');
      await untilText(dialog(tab), 'You are signed out everywhere else');
      await tab.unroute('**/publish');
      await button(page, 'Done').click();
      await dialog(tab).waitFor({ state: 'detached' });
      expect(await composer(tab).inputValue()).toBe('a draft');
      await say(tab, 'a draft');
      await rowWith(tab, 'a draft').waitFor();

      const next = await actorIn(relay, page);
      expect((await fetchAccount(next.wilco)).keys.all).toEqual([bo.pubkey, next.pubkey]);
      const { messages } = await next.wilco.call('messages.list', { channel: 'general' });
      expect(messages.map(({ text }) => text)).toEqual(['still unsent', 'a draft']);
      expect(await page.locator('.toast').count()).toBe(0);

      await other.getByLabel('Link or secret key').fill(await linkFor(next));
      await other.keyboard.press('Enter');
      expect(await composer(other).inputValue()).toBe('a draft elsewhere');
    });

    test('a rotation that is cut off by a closed page, a lost network or a lost reply leaves a key that works', async () => {
      const { relay, origin, linkFor } = await relayOnLan();
      const page = await open(await linkFor(relay.ada));
      await startRotation(page);
      // The test delivers the request itself, once the page has gone.
      const requested = page.waitForRequest('**/keys.change');
      await page.route('**/keys.change', (route) => route.abort());
      await button(page, 'Replace my key').click();
      const request = await requested;
      await untilText(dialog(page).getByRole('alert'), 'Cannot reach the relay');
      const context = page.context();
      await page.close();
      const early = await context.newPage();
      await early.goto(origin);
      await sidebarLink(early, 'general').waitFor();
      await early.route('**/api/**', (route) => route.abort());
      const item = await early.evaluate<string>(
        `Object.entries(localStorage).find(([name]) => name.startsWith('wilco.nextKey.'))[1]`,
      );
      const next = relay.actor('ada', Key.parse(JSON.parse(item).nsec));
      await next.wilco.call('keys.change', request.postDataJSON());
      await early.reload();
      await untilText(early.getByRole('heading'), 'Waiting for the relay');
      await early.unroute('**/api/**');
      await untilText(dialog(early), 'You are signed out everywhere else');
      expect((await actorIn(relay, early)).pubkey).toBe(next.pubkey);

      await button(early, 'Done').click();
      await startRotation(early);
      await loseReplies(early);
      await button(early, 'Replace my key').click();
      await untilText(dialog(early), 'You are signed out everywhere else');
      const last = await actorIn(relay, early);
      expect((await fetchAccount(last.wilco)).keys.all).toEqual([relay.ada.pubkey, next.pubkey, last.pubkey]);
      const profiles = new Transport({ url: relay.url, key: last.key });
      await expect
        .poll(() => profiles.post('/query', () => [{ kinds: [Kind.profile], authors: [last.pubkey] }]))
        .toHaveLength(1);

      // An invite still works in a browser whose key is dead.
      const invite = await (await rotate(relay, last)).wilco.call('links.invite', {});
      await early.goto(new URL(invite.url).pathname);
      await early.getByLabel('Your name').fill('Bo');
      await button(early, 'Join').click();
      await untilText(dialog(early), 'gets you back in as bo');
    });

    test('signing out warns until a code has been saved, and the offer can be put off', async () => {
      const { relay, linkFor } = await relayOnLan();
      const page = await open(await linkFor(relay.ada));
      await button(page, 'Settings').click();
      await button(page, 'Remind me later').click();
      await offer(page).waitFor({ state: 'detached' });
      await page.evaluate(`localStorage.setItem('wilco.offerCodeAt.${relay.ada.pubkey}', Date.now() - 1000)`);
      await page.reload();
      await offer(page).waitFor();

      await button(page, 'Sign out').click();
      await untilText(dialog(page), /last way in\s+You have no recovery code/);
      await button(dialog(page), 'Make a recovery code').click();
      await button(page, 'Make the code').click();
      const unsaved = await page.locator('.recovery-code').innerText();
      await button(page, 'Copy').click();
      await button(page, 'Copied').waitFor();
      await button(page, 'Done').click();
      await button(page, 'Close without saving').click();
      await untilText(offer(page), 'Your recovery code was not saved');
      await button(page, 'Sign out').click();
      await untilText(dialog(page), 'You did not save your recovery code');

      await button(dialog(page), 'Make a recovery code').click();
      await page.getByLabel('Present code').focus();
      await page.keyboard.press('ControlOrMeta+V');
      expect(await page.getByLabel('Present code').inputValue()).toBe(unsaved);
      await button(page, 'Make the code').click();
      const saved = parseRecoveryCode(await page.locator('.recovery-code').innerText());
      expect((await fetchAccount(relay.ada.wilco)).keys.recovery).toMatchObject([{ pubkey: saved.pubkey }]);
      await button(page, 'Done').click();
      await button(page, 'Close without saving').click();
      await offer(page).waitFor();

      // A code that another device makes ends the offer here.
      await addRecovery(relay, relay.ada);
      await offer(page).waitFor({ state: 'detached' });
      await untilText(page.getByRole('region', { name: 'Account' }), /An earlier code, made on .* still works until/);
      await button(page, 'Sign out').click();
      await button(dialog(page), 'Sign out').click();
      await button(page, 'Use a recovery code').waitFor();
    });
  },
  ON_A_LAN,
);
