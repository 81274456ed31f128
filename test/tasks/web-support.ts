// The parts of a review, as a person finds them.
import type { Locator, Page } from 'playwright-core';
import { button } from '../web/support/chat.ts';

export const card = (within: Page | Locator, number: number) =>
  within.getByRole('group', { name: `Revision ${number}`, exact: true });

export const changes = (page: Page) => page.getByRole('region', { name: 'Changes' });

export const dialog = (page: Page) => page.getByRole('dialog');

/** `line` is such as "added line 2". */
export async function comment(page: Page, line: string, text: string) {
  await button(changes(page), `Comment on ${line}`).first().click();
  await page.getByRole('textbox', { name: 'Comment', exact: true }).fill(text);
  await button(page, 'Save').click();
}

export const overflowsSideways = (page: Page) =>
  page.evaluate<boolean>(
    `[...document.querySelectorAll('html, main, main .page, .diff, dialog')].some((it) => it.scrollWidth > it.clientWidth)`,
  );
