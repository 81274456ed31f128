// The parts of the chat, as a person finds them.
import type { Locator, Page } from 'playwright-core';

type Within = Page | Locator;

export const button = (within: Within, name: string | RegExp) => within.getByRole('button', { name, exact: true });

/** A channel in the sidebar. */
export const sidebarLink = (page: Page, name: string) => page.getByRole('navigation').getByRole('link', { name });

export const threadPane = (page: Page) => page.getByRole('complementary', { name: 'Thread' });

export const composer = (within: Within) => within.locator('.composer textarea').first();

/** The row of a stored message. */
export const rowWith = (within: Within, text: string) => within.locator('[data-message]', { hasText: text }).first();

export async function say(within: Within, text: string) {
  await composer(within).fill(text);
  await button(within, 'Send').first().click();
}
