// Moving through the rows by keyboard. shell/help.tsx lists the keys.
import { type ComponentProps, type FocusEvent, type MouseEvent, useLayoutEffect, useRef, useState } from 'react';
import { useShortcuts } from '../review/use-shortcuts.ts';

const allRows = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>('.task-row')];
const rowOf = (element: EventTarget | null): HTMLElement | null =>
  element instanceof Element ? element.closest<HTMLElement>('.task-row') : null;
const groupOfRow = (row: HTMLElement): string | undefined => row.closest('section')?.dataset.group;

function focusRow(row: HTMLElement | undefined): void {
  row?.querySelector<HTMLElement>('.task-title')?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: 'nearest' });
}

export function focusRowAfter(row: HTMLElement | null, by: 1 | -1 = 1): void {
  const rows = allRows();
  focusRow(rows[row ? rows.indexOf(row) + by : 0]);
}

/** The row from which the user left the list, so that Back returns to it. */
let leftFrom: { address: string; id: string | undefined; group: string | undefined; index: number } | undefined;

const currentAddress = (): string => location.pathname + location.search;

function rememberRow({ target }: MouseEvent): void {
  const row = target instanceof Element ? rowOf(target.closest('a:not([target])')) : null;
  if (!row) return;
  leftFrom = { address: currentAddress(), id: row.dataset.task, group: groupOfRow(row), index: allRows().indexOf(row) };
}

/** A row that has been dealt with meanwhile is gone or elsewhere, and the one that took its place is next. */
function findRowLeftFrom(): HTMLElement | undefined {
  if (leftFrom?.address !== currentAddress()) return undefined;
  const { id, group, index } = leftFrom;
  const rows = allRows();
  return rows.find((row) => row.dataset.task === id && groupOfRow(row) === group) ?? rows[index] ?? rows.at(-1);
}

interface RowFocus {
  /** The tasks whose rows must not move: the one with the focus, and those that the pointer has taken it from. */
  held: string[];
  listProps: ComponentProps<'div'>;
}

export function useRowFocus(): RowFocus {
  const [focused, setFocused] = useState<string>();
  const [held, setHeld] = useState<string[]>([]);
  const isPointing = useRef(false);
  const focusedElement = useRef<Element>(null);
  const move = (by: 1 | -1) => (): void => focusRowAfter(rowOf(document.activeElement), by);
  // Outside the rows, the arrow keys scroll the page.
  useShortcuts({ j: move(1), k: move(-1), ...(focused && { ArrowDown: move(1), ArrowUp: move(-1) }) });
  useLayoutEffect(() => {
    if (document.activeElement === document.body) focusRow(findRowLeftFrom());
    leftFrom = undefined;
  }, []);
  // A row that moves to another group is made anew, and so is a button that changes.
  useLayoutEffect(() => {
    if (focusedElement.current?.isConnected !== false || document.activeElement !== document.body) return;
    const row = allRows().find(({ dataset }) => dataset.task === focused);
    row?.querySelector<HTMLElement>('.task-title')?.focus({ preventScroll: true });
  });

  // A press moves the focus before it becomes a click, which would miss if rows moved in between.
  function changeFocus(id: string | undefined): void {
    const kept = isPointing.current ? held : [];
    setFocused(id);
    setHeld(id ? [...kept, id] : kept);
  }
  function onFocus({ target }: FocusEvent): void {
    const row = rowOf(target);
    focusedElement.current = row && target;
    changeFocus(row?.dataset.task);
  }
  function onBlur({ relatedTarget }: FocusEvent): void {
    if (rowOf(relatedTarget)) return;
    focusedElement.current = null;
    changeFocus(undefined);
  }
  function onPointerDown(): void {
    isPointing.current = true;
  }
  function stopPointing(): void {
    if (!isPointing.current) return;
    isPointing.current = false;
    changeFocus(focused);
  }
  const pointing = { onPointerDown, onMouseLeave: stopPointing, onKeyUp: stopPointing };
  return { held, listProps: { onFocus, onBlur, onClickCapture: rememberRow, ...pointing } };
}
