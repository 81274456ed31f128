import type { Locator } from 'playwright-core';

/** A card ignores a click for a moment after it has moved, so this clicks again, as a person would. */
export async function answerByClick(card: Locator, name: string, clickCount = 1) {
  const stillWaiting = card.getByRole('status').filter({ hasText: 'Unless answered' });
  do await card.getByRole('button', { name }).click({ clickCount });
  while ((await stillWaiting.count()) > 0);
}
