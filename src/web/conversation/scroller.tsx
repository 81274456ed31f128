// A virtual list that follows new rows while scrolled to the end, and otherwise never moves under the reader.
import {
  type KeyboardEvent,
  type MouseEvent,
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
import { ScrollHold } from './scroll-hold.ts';

export interface ScrollerHandle {
  scrollToEnd(): void;
}

interface Props<Row> {
  ref: Ref<ScrollerHandle>;
  label: string;
  rows: Row[];
  /** The key of the row to start at. The default is the end. */
  start: string | undefined;
  /** The key of a row that must stay mounted, and so keep its state, wherever the list is scrolled. */
  keepMountedKey: string | null;
  /** Whether the last row is the newest one in the conversation. */
  endsWithNewest: boolean;
  /** Whether a short list is aligned to the top, rather than to the composer. */
  alignTop: boolean;
  onVisibleChange: (keys: string[]) => void;
  onNearEdge: (end: 'older' | 'newer') => void;
  children: (row: Row, index: number) => ReactNode;
}

const AT_END_PX = 24;
const LOAD_MORE_PX = 1200;
/** The initial layout is complete once nothing has been resized for this long. */
const LAYOUT_IDLE_MS = 300;
/** A button that opens and closes more content below itself. */
const DISCLOSURE = 'button[aria-expanded]:not([aria-haspopup])';
/** The virtual list turns pointer events off after each scroll, its own too, which would lose clicks in a live turn. */
const ROW_STYLE = { pointerEvents: 'auto' } as const;

const disclosureAt = ({ target }: MouseEvent): Element | null =>
  target instanceof Element ? target.closest(DISCLOSURE) : null;

export function Scroller<Row extends { key: string }>(props: Props<Row>): ReactNode {
  const { ref, label, rows, start, keepMountedKey, endsWithNewest, alignTop, onVisibleChange, onNearEdge, children } =
    props;
  const container = useRef<HTMLElement>(null);
  const space = useRef<HTMLDivElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const indexOf = (key: string | null | undefined): number => rows.findIndex((row) => row.key === key);
  const [startIndex] = useState(() => indexOf(start));
  const position = useRef({ isPinned: startIndex < 0, top: 0, height: 0, below: 0 });

  /** False until the rows around the start are measured. Before that, the scroll position is not the user's doing. */
  const isLaidOut = useRef(startIndex < 0);

  /**
   * What the reader has opened may load or grow at any time, which must not push it upwards. So being at the end does
   * not pin the list until they close something, they scroll down, or a new row arrives.
   */
  const hasOpened = useRef(false);
  const hold = useRef<ScrollHold>(null);
  /** A short list sits on the composer, and would grow upwards if the space above it could shrink. */
  const [spaceAbove, setSpaceAbove] = useState(0);

  const ends = useRef({ first: rows[0]?.key, last: rows.at(-1)?.key, endsWithNewest });
  const grewAtTop = ends.current.last === rows.at(-1)?.key && ends.current.first !== rows[0]?.key;

  function visibleRange(): [number, number] {
    const { current: it } = list;
    return it ? [it.findItemIndex(it.scrollOffset), it.findItemIndex(it.scrollOffset + it.viewportSize - 1)] : [0, -1];
  }

  function handleScroll(): void {
    if (!container.current || !list.current?.viewportSize) return;
    const { scrollTop: top, scrollHeight: height, clientHeight } = container.current;
    const before = position.current;
    const below = height - top - clientHeight;
    // Measuring rows also moves the list, but unlike the user's scrolling it changes the height too.
    const scrolledUp = top < before.top && height === before.height;
    if (top > before.top && height === before.height) hasOpened.current = false;
    const isAtEnd = below <= AT_END_PX && isLaidOut.current && !hasOpened.current;
    const isPinned = endsWithNewest && (isAtEnd || (before.isPinned && !scrolledUp));
    position.current = { isPinned, top, height, below };
    if (height !== before.height) followEnd();
    position.current.top = container.current.scrollTop;

    const [first, last] = visibleRange();
    const isCovered = getComputedStyle(container.current).visibility === 'hidden';
    onVisibleChange(isCovered ? [] : rows.slice(first, last + 1).map(({ key }) => key));
    if (!isLaidOut.current) return;
    if (isPinned ? height <= clientHeight : top < LOAD_MORE_PX) onNearEdge('older');
    if (below < LOAD_MORE_PX) onNearEdge('newer');
  }

  function followEnd(): void {
    if (position.current.isPinned && !hold.current?.isActive)
      container.current?.scrollTo({ top: container.current.scrollHeight });
  }

  function pinToEnd(): void {
    position.current.isPinned = true;
    hasOpened.current = false;
    hold.current?.release();
    followEnd();
  }
  useImperativeHandle(ref, () => ({ scrollToEnd: pinToEnd }));

  function handlePointerMove(event: MouseEvent): void {
    const button = disclosureAt(event);
    if (button) hold.current?.start(button);
  }

  function handleClick(event: MouseEvent): void {
    const button = disclosureAt(event);
    if (!button || !hold.current) return;
    hold.current.start(button);
    // Scrolling that came before the click may not have been reported yet.
    handleScroll();
    hasOpened.current = button.getAttribute('aria-expanded') === 'false';
    if (hasOpened.current) {
      position.current.isPinned = false;
      setSpaceAbove(hold.current.spaceAbove);
    } else hold.current.release();
  }

  const lastKey = rows.at(-1)?.key;
  useLayoutEffect(() => {
    if (!hasOpened.current || lastKey === ends.current.last) return;
    hasOpened.current = false;
    position.current.isPinned = position.current.below <= AT_END_PX && ends.current.endsWithNewest;
  }, [lastKey]);

  const latest = useRef({ handleScroll, followEnd });
  useEffect(() => {
    latest.current = { handleScroll, followEnd };
    ends.current = { first: rows[0]?.key, last: rows.at(-1)?.key, endsWithNewest };
    handleScroll();
  });
  useLayoutEffect(() => {
    if (startIndex >= 0) list.current?.scrollToIndex(startIndex, { offset: -80 });
    let idleTimer: ReturnType<typeof setTimeout> | undefined;
    const observer = new ResizeObserver(() => {
      clearTimeout(idleTimer);
      idleTimer = setTimeout(() => {
        isLaidOut.current = true;
        latest.current.handleScroll();
      }, LAYOUT_IDLE_MS);
      latest.current.followEnd();
      latest.current.handleScroll();
    });
    for (const element of [container.current, container.current?.lastElementChild])
      if (element) observer.observe(element);
    return () => observer.disconnect();
  }, [startIndex]);

  useLayoutEffect(() => {
    if (!container.current || !space.current) return undefined;
    const created = new ScrollHold(container.current, space.current, () => latest.current.followEnd());
    hold.current = created;
    return () => created.release();
  }, []);

  const [cursor, setCursor] = useState<{ key: string } | null>(null);
  useEffect(() => {
    // A row is hidden until it has been measured.
    const frameId = requestAnimationFrame(() => {
      if (cursor) container.current?.querySelector<HTMLElement>(`[data-row="${cursor.key}"] > article`)?.focus();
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
      ref={container}
      className={`posts ${alignTop ? '' : 'from-end'}`}
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: this is how a keyboard gets into the list
      tabIndex={0}
      onPointerMove={handlePointerMove}
      onClickCapture={handleClick}
      onKeyDown={(event) => {
        const [up, down] = [() => move(event, -1), () => move(event, 1)];
        runShortcut(event, { ArrowUp: up, k: up, ArrowDown: down, j: down });
      }}
    >
      <div ref={space} className="posts-space" style={{ minHeight: spaceAbove }} />
      <Virtualizer
        ref={list}
        data={rows}
        shift={grewAtTop}
        bufferSize={500}
        startMargin={spaceAbove}
        keepMounted={[keepMountedKey, cursor?.key].map(indexOf).filter((index) => index >= 0)}
        onScroll={handleScroll}
      >
        {(row, index) => (
          <div
            key={row.key}
            style={ROW_STYLE}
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
