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
/** A button that opens more content below itself. */
const DISCLOSURE = '[aria-expanded="false"]:not([aria-haspopup])';

export function Scroller<Row extends { key: string }>(props: Props<Row>): ReactNode {
  const { ref, label, rows, start, keepMountedKey, endsWithNewest, alignTop, onVisibleChange, onNearEdge, children } =
    props;
  const container = useRef<HTMLElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const indexOf = (key: string | null | undefined): number => rows.findIndex((row) => row.key === key);
  const [startIndex] = useState(() => indexOf(start));
  const position = useRef({ isPinned: startIndex < 0, top: 0, height: 0 });

  /** False until the rows around the start are measured. Before that, the scroll position is not the user's doing. */
  const isLaidOut = useRef(startIndex < 0);

  /** True from a click that opens something until the list has grown, which must not push that thing upwards. */
  const isOpening = useRef(false);
  /** A short list sits on the composer, and would grow upwards if the space above it could shrink. */
  const [spaceAbove, setSpaceAbove] = useState(0);

  const ends = useRef({ first: rows[0]?.key, last: rows.at(-1)?.key });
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
    const isAtEnd = below <= AT_END_PX && isLaidOut.current && !isOpening.current;
    const isPinned = endsWithNewest && (isAtEnd || (before.isPinned && !scrolledUp));
    if (isPinned && height !== before.height) container.current.scrollTop = height;
    position.current = { isPinned, top: container.current.scrollTop, height };

    const [first, last] = visibleRange();
    const isCovered = getComputedStyle(container.current).visibility === 'hidden';
    onVisibleChange(isCovered ? [] : rows.slice(first, last + 1).map(({ key }) => key));
    if (!isLaidOut.current) return;
    if (isPinned ? height <= clientHeight : top < LOAD_MORE_PX) onNearEdge('older');
    if (below < LOAD_MORE_PX) onNearEdge('newer');
  }

  function pinToEnd(): void {
    position.current.isPinned = true;
    container.current?.scrollTo({ top: container.current.scrollHeight });
  }
  useImperativeHandle(ref, () => ({ scrollToEnd: pinToEnd }));

  function holdStill({ target, currentTarget }: MouseEvent<HTMLElement>): void {
    if (!(target instanceof Element && target.closest(DISCLOSURE))) return;
    position.current.isPinned = false;
    isOpening.current = true;
    setSpaceAbove(currentTarget.firstElementChild?.clientHeight ?? 0);
    setTimeout(() => {
      isOpening.current = false;
      latest.current.handleScroll();
    }, LAYOUT_IDLE_MS);
  }

  const latest = useRef({ handleScroll, pinToEnd });
  useEffect(() => {
    latest.current = { handleScroll, pinToEnd };
    ends.current = { first: rows[0]?.key, last: rows.at(-1)?.key };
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
      if (position.current.isPinned) latest.current.pinToEnd();
      latest.current.handleScroll();
    });
    for (const element of [container.current, container.current?.lastElementChild])
      if (element) observer.observe(element);
    return () => observer.disconnect();
  }, [startIndex]);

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
      onClickCapture={holdStill}
      onKeyDown={(event) => {
        const [up, down] = [() => move(event, -1), () => move(event, 1)];
        runShortcut(event, { ArrowUp: up, k: up, ArrowDown: down, j: down });
      }}
    >
      <div className="posts-space" style={{ minHeight: spaceAbove }} />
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
