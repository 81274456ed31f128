// These run on plain HTTP under a name that is not localhost, as on a LAN, where browsers withhold several APIs.
import { expect, test } from 'vitest';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { until } from '../support/until.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, untilText } from './support/browser.ts';
import { button, rowWith, say, sidebarLink } from './support/chat.ts';
import { ON_A_LAN, relayOnLan } from './support/lan.ts';

describeInBrowser(
  'signing in',
  ({ open }) => {
    test('two people in two browsers: an invite, a key copied to another browser, and unread counts that stay in sync', async () => {
      const { relay, origin, withPort, linkFor } = await relayOnLan();
      const ada = await open(await linkFor(relay.ada));
      await button(ada, 'Invite people').click();
      expect(await ada.evaluate('isSecureContext')).toBe(false);
      expect(ada.url()).toBe(`${origin}/welcome`);
      await button(ada, 'Make a link').click();
      await ada.getByRole('img', { name: 'The link as a QR code' }).waitFor();
      const invite = await ada.getByLabel('Invite link').inputValue();
      await button(ada, 'Copy').click();
      await button(ada, 'Copied').waitFor();
      await ada.keyboard.press('Escape');

      const bo = await open(withPort(invite));
      await bo.getByLabel('Your name').fill('Ada');
      await button(bo, 'Join').click();
      await untilText(bo.getByRole('alert'), 'The handle ada is taken');
      await expectAccessible(bo);
      await bo.getByLabel('Your name').fill('Bo');
      await button(bo, 'Join').click();
      await button(bo, 'Not now').click();
      await button(bo, 'Settings').click();
      await button(bo, 'Export the key').click();
      const nsec = await bo.getByLabel('Secret key').inputValue();
      await expectAccessible(bo);

      await button(ada, 'Create a channel').click();
      await ada.getByLabel('Name').fill('plans');
      await ada.keyboard.press('Enter');
      await button(ada, /^Details/).click();
      await untilText(ada.getByRole('dialog').getByRole('listitem'), /bo\s+online/);
      await expectAccessible(ada);
      await button(ada, 'Add bo').click();
      await button(ada, 'Remove bo').waitFor();
      await ada.keyboard.press('Escape');
      await say(ada, 'first');
      await say(ada, '@bo are you in?');
      await untilText(sidebarLink(bo, 'plans'), /unread\s+1/);
      await expect.poll(() => bo.title()).toBe('• Settings · Wilco');

      const elsewhere = await open(origin);
      await elsewhere.getByLabel('Link or secret key').fill(nsec);
      await elsewhere.keyboard.press('Enter');
      await sidebarLink(elsewhere, 'plans').click();
      await untilText(sidebarLink(bo, 'plans'), /^plans$/);
      const { deliveries } = await relay.ada.wilco.call('sent', {});
      expect(deliveries).toMatchObject([{ to: 'bo', state: 'acked' }]);

      await rowWith(elsewhere, 'first').press('u');
      await untilText(sidebarLink(bo, 'plans'), /unread$/);
      await say(elsewhere, 'I am');
      await rowWith(ada, 'I am').waitFor();
    });

    test("a link works once, asks before it replaces another's key, and a removed person is told", async () => {
      const { relay, linkFor } = await relayOnLan();
      const bo = await relay.person('bo');
      const link = await linkFor(relay.ada);
      const [beforeHash] = link.split('#');
      const page = await open(beforeHash);
      await untilText(page.getByRole('alert'), 'The part of the link after the # is missing');
      await page.goto(link.slice(0, -1) + (link.endsWith('0') ? '1' : '0'));
      await untilText(page.getByRole('alert'), 'The link still works');
      await page.goto(`${link}">.`);
      await sidebarLink(page, 'general').waitFor();
      await page.goto(link);
      await untilText(page.getByRole('alert'), /This link has been used\..*wilco open/);

      await page.goto(await linkFor(bo));
      await button(page, 'Switch to bo').click();
      await until(
        'bo is online',
        () => bo.wilco.call('me', {}),
        ({ me }) => me.status === 'online',
      );
      await relay.ada.wilco.publish(removeFromRelay(bo.pubkey));
      await untilText(page.getByRole('heading'), 'You were removed from this workspace.');
      await page.reload();
      await untilText(page.getByRole('heading'), 'You were removed from this workspace.');

      await page.getByLabel('Link or secret key').fill(`"<${await linkFor(relay.ada)}>". `);
      await page.keyboard.press('Enter');
      await sidebarLink(page, 'general').waitFor();
    });

    test('a dead link is said at once, and a member who is removed is marked in an open tab', async () => {
      const { relay, origin, linkFor } = await relayOnLan();
      const page = await open(`${origin}/invite/${'0'.repeat(32)}`);
      await untilText(page.getByRole('heading'), 'This invite does not work');
      expect(await page.getByLabel('Your name').count()).toBe(0);
      await page.goto(`${origin}/pair/${'0'.repeat(32)}`);
      await untilText(page.getByRole('alert'), 'wilco invite --host');

      const bo = await relay.person('bo');
      await bo.wilco.send('@ada', 'from the first bo');
      await relay.ada.wilco.send('@bo', 'thanks, @bo');
      await page.goto(await linkFor(relay.ada));
      await sidebarLink(page, 'bo').click();
      await rowWith(page, 'from the first bo').waitFor();
      await relay.ada.wilco.publish(removeFromRelay(bo.pubkey));
      await relay.person('bo');
      await untilText(rowWith(page, 'from the first bo'), 'bo (removed)');
      await rowWith(page, 'thanks, @bo (removed)').waitFor();
      await page.getByText('Everyone else in this DM was removed').waitFor();
    });
  },
  ON_A_LAN,
);
