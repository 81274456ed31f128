import type { Locator, Page } from 'playwright-core';

/** Pastes through the browser's real clipboard, which re-encodes the image. */
export async function pasteImage(page: Page, into: Locator, png: Buffer) {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await into.click();
  await page.evaluate((base64) => {
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    return navigator.clipboard.write([new ClipboardItem({ 'image/png': new Blob([bytes], { type: 'image/png' }) })]);
  }, png.toString('base64'));
  await into.press('ControlOrMeta+V');
}

export const drop = (onto: Locator, name: string, text: string) =>
  onto.evaluate(
    (element, [name, text]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], name));
      for (const type of ['dragenter', 'drop'])
        element.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true }));
    },
    [name, text],
  );
