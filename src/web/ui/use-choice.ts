import { type ComponentProps, type KeyboardEvent, useEffect, useId, useState } from 'react';

export interface Choice {
  /** For the field that keeps the focus. */
  field: Pick<ComponentProps<'input'>, 'aria-controls' | 'aria-activedescendant' | 'aria-autocomplete'>;
  list: (label: string) => ComponentProps<'div'>;
  option: (index: number) => ComponentProps<'div'>;
  /** Whether it has used the key. */
  takeKey: (event: KeyboardEvent) => boolean;
}

/** A list of options that is steered from a text field, by the arrows and Enter. A new `query` starts at its top. */
export function useChoice<Option>(
  options: Option[],
  query: string,
  onPick: (option: Option) => void,
  pickKeys = ['Enter'],
): Choice {
  const id = useId();
  const [moved, setMoved] = useState({ query, index: 0 });
  const current = moved.query === query && moved.index < options.length ? moved.index : 0;
  const currentId = options.length > 0 ? `${id}-${current}` : undefined;
  useEffect(
    () => void (currentId && document.getElementById(currentId)?.scrollIntoView({ block: 'nearest' })),
    [currentId],
  );

  return {
    field: { 'aria-autocomplete': 'list', 'aria-controls': currentId && id, 'aria-activedescendant': currentId },
    list: (label) => ({ id, role: 'listbox', 'aria-label': label, onMouseDown: (event) => event.preventDefault() }),
    option: (index) => ({
      id: `${id}-${index}`,
      role: 'option',
      className: 'option',
      'aria-selected': index === current,
      onMouseMove: () => index !== current && setMoved({ query, index }),
      onClick: () => onPick(options[index] as Option),
    }),
    takeKey(event) {
      const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
      if (options.length === 0 || event.shiftKey || (step === undefined && !pickKeys.includes(event.key))) return false;
      event.preventDefault();
      if (step === undefined) onPick(options[current] as Option);
      else setMoved({ query, index: (current + step) % options.length });
      return true;
    },
  };
}

/** Those whose name has the query in it, with those that begin with it first. */
export function matching<Item>(items: Item[], query: string, nameOf: (item: Item) => string): Item[] {
  const place = (item: Item): number => nameOf(item).toLowerCase().indexOf(query.toLowerCase());
  return items.filter((item) => place(item) >= 0).toSorted((a, b) => Math.sign(place(a)) - Math.sign(place(b)));
}
