import { type ComponentProps, type KeyboardEvent, useEffect, useId, useState } from 'react';

export interface Listbox {
  /** Props for the text field, which keeps the focus. */
  field: Pick<ComponentProps<'input'>, 'aria-controls' | 'aria-activedescendant' | 'aria-autocomplete'>;
  list: (label: string) => ComponentProps<'div'>;
  option: (index: number) => ComponentProps<'div'>;
  /** Returns whether the key was handled. */
  handleKey: (event: KeyboardEvent) => boolean;
}

/**
 * A list of options that is controlled from a text field with the arrows and Enter. A new `query` selects the first.
 */
export function useListbox<Option>(
  options: Option[],
  query: string,
  onPick: (option: Option) => void,
  pickKeys = ['Enter'],
): Listbox {
  const id = useId();
  const [selection, setSelection] = useState({ query, index: 0 });
  const current = selection.query === query && selection.index < options.length ? selection.index : 0;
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
      onMouseMove: () => index !== current && setSelection({ query, index }),
      onClick: () => onPick(options[index] as Option),
    }),
    handleKey(event) {
      const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
      if (options.length === 0 || event.shiftKey || (step === undefined && !pickKeys.includes(event.key))) return false;
      event.preventDefault();
      if (step === undefined) onPick(options[current] as Option);
      else setSelection({ query, index: (current + step) % options.length });
      return true;
    },
  };
}

/** The items whose name contains the query. Names that start with it come first. */
export function filterByName<Item>(items: Item[], query: string, getName: (item: Item) => string): Item[] {
  const matchIndex = (item: Item): number => getName(item).toLowerCase().indexOf(query.toLowerCase());
  return items
    .filter((item) => matchIndex(item) >= 0)
    .toSorted((a, b) => Math.sign(matchIndex(a)) - Math.sign(matchIndex(b)));
}
