import { useEffect, useState } from 'react';
import { SECOND } from '../../protocol/time.ts';

const LINGER_MS = 1.5 * SECOND;

export interface SteadyItem<Item> {
  item: Item;
  /** The item has left the list, and only keeps its place for a moment. */
  isGone: boolean;
}

function merge<Item extends { id: string }>(
  shown: Array<SteadyItem<Item>>,
  items: Item[],
  lingers: (item: Item) => boolean,
): Array<SteadyItem<Item>> {
  const current = new Map(items.map((item) => [item.id, item]));
  const known = new Set(shown.map(({ item }) => item.id));
  const kept = shown
    .filter(({ item }) => current.has(item.id) || lingers(item))
    .map(({ item }) => ({ item: current.get(item.id) ?? item, isGone: !current.has(item.id) }));
  return [...kept, ...items.filter(({ id }) => !known.has(id)).map((item) => ({ item, isGone: false }))];
}

/**
 * Keeps a list still under the pointer: a new item goes last, and one that `lingers` stays for a moment after it has
 * left. `items` must keep its identity until it changes.
 */
export function useSteadyList<Item extends { id: string }>(
  items: Item[],
  lingers: (item: Item) => boolean = () => true,
): Array<SteadyItem<Item>> {
  const [state, setState] = useState(() => ({ items, shown: merge([], items, lingers) }));
  if (state.items !== items) setState({ items, shown: merge(state.shown, items, lingers) });

  const gone = state.shown.flatMap(({ item, isGone }) => (isGone ? item.id : [])).join();
  useEffect(() => {
    if (gone === '') return;
    const timer = setTimeout(
      () => setState((it) => ({ ...it, shown: it.shown.filter(({ isGone }) => !isGone) })),
      LINGER_MS,
    );
    return () => clearTimeout(timer);
  }, [gone]);
  return state.shown;
}
