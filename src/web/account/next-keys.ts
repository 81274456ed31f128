// The keys that this browser has asked the relay to accept, until it knows the answer.
import { z } from 'zod';
import { jsonOf } from '../../protocol/event.ts';
import { Key } from '../../protocol/keys.ts';

/** Each attempt has an item of its own, because tabs cannot take a lock over plain HTTP. */
const ITEM_PREFIX = 'wilco.nextKey.';

const itemSchema = jsonOf(z.object({ nsec: z.string(), at: z.number() }));

export const storeNextKey = (key: Key): void =>
  localStorage.setItem(ITEM_PREFIX + key.pubkey, JSON.stringify({ nsec: key.exportNsec(), at: Date.now() }));

export const removeNextKey = (key: Key): void => localStorage.removeItem(ITEM_PREFIX + key.pubkey);

export function loadNextKeys(): Array<{ key: Key; at: number }> {
  return Object.keys(localStorage)
    .filter((item) => item.startsWith(ITEM_PREFIX))
    .flatMap((item) => itemSchema.safeParse(localStorage.getItem(item)).data ?? [])
    .map(({ nsec, at }) => ({ key: Key.parse(nsec), at }));
}
