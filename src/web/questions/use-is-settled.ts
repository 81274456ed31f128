import { type RefObject, useEffect, useLayoutEffect, useState } from 'react';
import { SECOND } from '../../protocol/time.ts';

const SETTLE_MS = SECOND / 2;

/** False for a moment after an element appears or moves, since a click at that time was aimed at something else. */
export function useIsSettled(element: RefObject<HTMLElement | null>): boolean {
  const [top, setTop] = useState<number>();
  const [settledTop, setSettledTop] = useState<number>();
  useLayoutEffect(() => setTop(element.current?.offsetTop));
  // Something above it in its card can load later, and move it without a render.
  useEffect(() => {
    const observer = new ResizeObserver(() => setTop(element.current?.offsetTop));
    if (element.current?.parentElement) observer.observe(element.current.parentElement);
    return () => observer.disconnect();
  }, [element]);
  useEffect(() => {
    const timer = setTimeout(() => setSettledTop(top), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [top]);
  return top !== undefined && top === settledTop;
}
