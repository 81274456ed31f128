// A virtual list that stays at its end while its reader is there, and never moves under one who is not.
import {
  type KeyboardEvent,
  type ReactNode,
  type Ref,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { runShortcut } from '../ui/keys.ts';

export interface ScrollerHandle {
  toEnd(): void;
}

interface Props<Row> {
  ref: Ref<ScrollerHandle>;
  label: string;
  rows: Row[];
  /** The key of the row to begin at. Without it, the end. */
  start: string | undefined;
  /** The key of a row that must be shown, and must keep its state wherever the list is scrolled. */
  kept: string | null;
  /** Whether the last row is the newest that there is. */
  isAtPresent: boolean;
  /** Whether a few rows stand at the top, and not just above the composer. */
  fromTop: boolean;
  onView: (keys: string[]) => void;
  onNear: (end: 'older' | 'newer') => void;
  children: (row: Row, index: number) => ReactNode;
}

/** In pixels. */
const AT_END = 24;
const NEAR = 1200;
const CALM_MS = 300;

export function Scroller<Row extends { key: string }>(props: Props<Row>): ReactNode {
  const { ref, label, rows, start, kept, isAtPresent, fromTop, onView, onNear, children } = props;
  const frame = useRef<HTMLElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const indexOf = (key: string | null | undefined): number => rows.findIndex((row) => row.key === key);
  const [startIndex] = useState(() => indexOf(start));
  const position = useRef({ isPinned: startIndex < 0, top: 0, height: 0 });

  /** Until the rows around the start are measured, the list's position says nothing of its reader. */
  const isPlaced = useRef(startIndex < 0);

  const ends = useRef({ first: rows[0]?.key, last: rows.at(-1)?.key });
  const grewAtTop = ends.current.last === rows.at(-1)?.key && ends.current.first !== rows[0]?.key;

  function visibleRange(): [number, number] {
    const { current: it } = list;
    return it ? [it.findItemIndex(it.scrollOffset), it.findItemIndex(it.scrollOffset + it.viewportSize - 1)] : [0, -1];
  }

  function look(): void {
    if (!frame.current || !list.current?.viewportSize) return;
    const { scrollTop: top, scrollHeight: height, clientHeight } = frame.current;
    const before = position.current;
    const below = height - top - clientHeight;
    // Rows that are measured move the list too, but they also change its height.
    const wentUp = top < before.top && height === before.height;
    const isPinned = isAtPresent && ((below <= AT_END && isPlaced.current) || (before.isPinned && !wentUp));
    if (isPinned && height !== before.height) frame.current.scrollTop = height;
    position.current = { isPinned, top: frame.current.scrollTop, height };

    const [first, last] = visibleRange();
    const isCovered = getComputedStyle(frame.current).visibility === 'hidden';
    onView(isCovered ? [] : rows.slice(first, last + 1).map(({ key }) => key));
    if (!isPlaced.current) return;
    if (isPinned ? height <= clientHeight : top < NEAR) onNear('older');
    if (below < NEAR) onNear('newer');
  }

  function toEnd(): void {
    position.current.isPinned = true;
    frame.current?.scrollTo({ top: frame.current.scrollHeight });
  }
  useImperativeHandle(ref, () => ({ toEnd }));

  const latest = useRef({ look, toEnd });
  useEffect(() => {
    latest.current = { look, toEnd };
    ends.current = { first: rows[0]?.key, last: rows.at(-1)?.key };
    look();
  });
  useLayoutEffect(() => {
    if (startIndex >= 0) list.current?.scrollToIndex(startIndex, { offset: -80 });
    let calm: ReturnType<typeof setTimeout> | undefined;
    const observer = new ResizeObserver(() => {
      clearTimeout(calm);
      calm = setTimeout(() => {
        isPlaced.current = true;
        latest.current.look();
      }, CALM_MS);
      if (position.current.isPinned) latest.current.toEnd();
      latest.current.look();
    });
    for (const element of [frame.current, frame.current?.lastElementChild]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, [startIndex]);

  const [cursor, setCursor] = useState<{ key: string } | null>(null);
  useEffect(() => {
    // A row is hidden until it has been measured.
    const frameId = requestAnimationFrame(() => {
      if (cursor) frame.current?.querySelector<HTMLElement>(`[data-row="${cursor.key}"] > article`)?.focus();
    });
    return () => cancelAnimationFrame(frameId);
  }, [cursor]);
  function move(event: KeyboardEvent, by: number): void {
    const from = indexOf((event.target as HTMLElement).closest<HTMLElement>('[data-row]')?.dataset.row);
    const row = rows[from < 0 ? visibleRange()[1] : from + by];
    if (row) setCursor({ key: row.key });
  }

  return (
    <section
      ref={frame}
      className={`posts ${fromTop ? '' : 'from-end'}`}
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: this is how a keyboard gets into the list
      tabIndex={0}
      onKeyDown={(event) => {
        const [up, down] = [() => move(event, -1), () => move(event, 1)];
        runShortcut(event, { ArrowUp: up, k: up, ArrowDown: down, j: down });
      }}
    >
      <Virtualizer
        ref={list}
        data={rows}
        shift={grewAtTop}
        bufferSize={500}
        keepMounted={[kept, cursor?.key].map(indexOf).filter((index) => index >= 0)}
        onScroll={look}
      >
        {(row, index) => (
          <div
            key={row.key}
            data-row={row.key}
            data-first={index === 0 || undefined}
            data-last={index === rows.length - 1 || undefined}
          >
            {children(row, index)}
          </div>
        )}
      </Virtualizer>
    </section>
  );
}
