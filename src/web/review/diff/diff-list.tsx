// Every file of a diff in one scrolling list, of which only the parts near the screen are mounted.
import './diff.css';
import {
  type KeyboardEvent,
  type ReactNode,
  type Ref,
  useCallback,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { runShortcut } from '../../ui/keys.ts';
import { useShortcuts } from '../use-shortcuts.ts';
import { useShownDiff } from './context.ts';
import { FileHeader } from './file-header.tsx';
import { FilePart } from './file-part.tsx';
import { stepThroughLines } from './keys.ts';
import { type ListedFile, partsOf } from './layout.ts';

export interface DiffListHandle {
  /** Scrolls to a file, and moves the focus to its header. */
  show(file: ListedFile): void;
}

interface Props {
  ref: Ref<DiffListHandle>;
  files: ListedFile[];
  onCurrentChange: (file: ListedFile | undefined) => void;
}

const USUAL_PART_HEIGHT = 360;
/** A file's header is off the screen once the file has scrolled this far. */
const HEADER_OFFSET = 14;

export function DiffList({ ref, files, onCurrentChange }: Props): ReactNode {
  const { mayReadPatch } = useShownDiff();
  const scroller = useRef<HTMLElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const [toggled, setToggled] = useState<ReadonlySet<ListedFile>>(new Set());
  const isOpen = useCallback(
    (file: ListedFile) => mayReadPatch && file.startsCollapsed === toggled.has(file),
    [mayReadPatch, toggled],
  );
  const parts = useMemo(() => files.flatMap((file) => partsOf(file, isOpen(file))), [files, isOpen]);
  const toggle = useCallback((file: ListedFile) => {
    setToggled((before) => new Set(before.has(file) ? [...before].filter((it) => it !== file) : [...before, file]));
  }, []);

  /** The file at the top of the screen, if its own header is no longer there. */
  const [pinned, setPinned] = useState<ListedFile>();
  const [current, setCurrent] = useState(files[0]);
  useEffect(() => onCurrentChange(current), [current, onCurrentChange]);
  /** The last files cannot scroll to the top, so one that was asked for is current until the user scrolls. */
  const [target, setTarget] = useState<{ file: ListedFile }>();
  const isAtTarget = useRef(false);

  function onScroll(offset: number): void {
    const index = list.current?.findItemIndex(offset + 1) ?? 0;
    const part = parts[index];
    const start = list.current?.getItemOffset(index - (part?.index ?? 0)) ?? 0;
    setPinned(offset - start > HEADER_OFFSET ? part?.file : undefined);
    if (!isAtTarget.current) setCurrent(part?.file);
  }
  const leaveTarget = (): void => {
    isAtTarget.current = false;
  };

  const show = (file: ListedFile | undefined): void => file && setTarget({ file });
  useImperativeHandle(ref, () => ({ show }));
  const targetIndex = useMemo(() => parts.findIndex(({ file }) => file === target?.file), [parts, target]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: opening another file moves the index, and must not scroll
  useLayoutEffect(() => {
    if (!target || targetIndex < 0) return;
    isAtTarget.current = true;
    setCurrent(target.file);
    list.current?.scrollToIndex(targetIndex);
    // A part is hidden until it is measured, and a hidden element cannot take the focus.
    let frame = requestAnimationFrame(function focus() {
      const title = scroller.current?.querySelector<HTMLElement>(`[data-file="${target.file.index}"] .file-title`);
      if (title?.checkVisibility({ visibilityProperty: true })) title.focus({ preventScroll: true });
      else frame = requestAnimationFrame(focus);
    });
    return () => cancelAnimationFrame(frame);
  }, [target]);

  function stepLine(by: 1 | -1): void {
    leaveTarget();
    if (scroller.current) stepThroughLines(scroller.current, by);
  }
  function stepFile(by: 1 | -1): void {
    const focused = isAtTarget.current ? undefined : document.activeElement?.closest<HTMLElement>('[data-file]');
    const from = files.findIndex((file) => (focused ? `${file.index}` === focused.dataset.file : file === current));
    show(files[from + by]);
  }
  useShortcuts({
    j: () => stepLine(1),
    k: () => stepLine(-1),
    ']': () => stepFile(1),
    '[': () => stepFile(-1),
  });

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== '[' && event.key !== ']') leaveTarget();
    runShortcut(event, { ArrowDown: () => stepLine(1), ArrowUp: () => stepLine(-1) });
  }
  // The link that opened the page is gone, and the keys that scroll must work at once.
  useEffect(() => {
    if (document.activeElement === document.body) scroller.current?.focus();
  }, []);

  function togglePinned(file: ListedFile): void {
    toggle(file);
    show(file);
  }
  return (
    <div className="diff-frame">
      {pinned && isOpen(pinned) && pinned.batch.length > 0 && (
        <FileHeader file={pinned} isOpen onToggle={() => togglePinned(pinned)} />
      )}
      <section
        ref={scroller}
        className="diff"
        aria-label="Changes"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it must be scrollable by keyboard
        tabIndex={0}
        onWheel={leaveTarget}
        onPointerDown={leaveTarget}
        onKeyDown={onKeyDown}
      >
        <Virtualizer ref={list} data={parts} itemSize={USUAL_PART_HEIGHT} bufferSize={300} onScroll={onScroll}>
          {(part) => (
            <FilePart
              key={`${part.file.index}:${part.index}`}
              part={part}
              isOpen={isOpen(part.file)}
              onToggle={toggle}
            />
          )}
        </Virtualizer>
      </section>
    </div>
  );
}
