// Cuts a list in a reply to a number of bytes.
import { limits } from '../../protocol/limits.ts';

/** The first items that fit as JSON, but at least one. The rest are not measured. */
export function firstThatFit<Item>(items: Item[], maxBytes: number = limits.waitingListBytes): Item[] {
  let total = 0;
  const end = items.findIndex((item, index) => {
    total += Buffer.byteLength(JSON.stringify(item));
    return index > 0 && total > maxBytes;
  });
  return end === -1 ? items : items.slice(0, end);
}
