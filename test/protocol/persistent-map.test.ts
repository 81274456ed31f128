import { expect, test } from 'vitest';
import { PersistentMap } from '../../src/protocol/persistent-map.ts';

test('every version equals a Map that had the same changes, also when old versions are changed again', () => {
  let seed = 1;
  const below = (limit: number) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  const versions = [{ map: PersistentMap.from<number>(), model: new Map<string, number>() }];
  for (let n = 0; n < 1500; n++) {
    const { map, model } = versions[below(20) === 0 ? Math.max(0, n - below(10)) : n];
    const [key, copy] = [`key${below(600)}`, new Map(model)];
    if (below(4) > 0) versions.push({ map: map.with(key, n), model: copy.set(key, n) });
    else versions.push({ map: map.without(key), model: copy.delete(key) ? copy : model });
  }
  const listed = (entries) => [...entries].map(String).sort();
  for (const { map, model } of versions.filter((_, n) => n % 10 === 0)) {
    const other = versions[below(versions.length)];
    const changed = listed([...model].filter(([key, value]) => other.model.get(key) !== value));
    expect([map.size, listed(map)]).toEqual([model.size, listed(model)]);
    expect([...other.model.keys()].filter((key) => map.get(key) !== model.get(key))).toEqual([]);
    expect(listed(map.changedSince(other.map))).toEqual(changed);
    expect(listed(map.changedSince(PersistentMap.from(other.model)))).toEqual(changed);
  }
});

test('keys keep the order in which they first appeared', () => {
  const keys = Array.from({ length: 300 }, (_, n) => `key${299 - n}`);
  const map = PersistentMap.from(keys.map((key) => [key, 0] as const));
  expect([...map.without('key7').with('key7', 1).with('key200', 1).keys()]).toEqual(keys);
});
