/** `Map.groupBy`, which Node 20 lacks. An item whose key is null is left out. */
export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key | null): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== null) (groups.get(key) ?? groups.set(key, []).get(key))?.push(item);
  }
  return groups;
}
