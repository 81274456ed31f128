import { type RefObject, useCallback, useLayoutEffect, useRef } from 'react';

const NEAR_END_PX = 8;

interface FollowEnd<Element> {
  ref: RefObject<Element | null>;
  onScroll(): void;
  /** Stops following until the reader scrolls to the end again. */
  stop(): void;
}

/** Keeps a growing element scrolled to its end while `isLive`, unless the reader has scrolled away from there. */
export function useFollowEnd<Element extends HTMLElement>(isLive: boolean): FollowEnd<Element> {
  const ref = useRef<Element>(null);
  const isFollowing = useRef(true);
  const wasLive = useRef(false);
  useLayoutEffect(() => {
    // The render that ends it may bring the last lines.
    if (ref.current && isFollowing.current && (isLive || wasLive.current))
      ref.current.scrollTop = ref.current.scrollHeight;
    wasLive.current = isLive;
  });
  const stop = useCallback(() => {
    isFollowing.current = false;
  }, []);
  function onScroll(): void {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = ref.current ?? {};
    isFollowing.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
  }
  return { ref, onScroll, stop };
}
