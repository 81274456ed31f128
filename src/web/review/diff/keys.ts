// Moves the focus through the lines and the file headers that are mounted. Scrolling to one mounts the next.

/** Starts from the top of the screen if the focus is elsewhere, as it is after scrolling with the mouse. */
export function stepThroughLines(list: HTMLElement, by: 1 | -1): void {
  const { top, bottom } = list.getBoundingClientRect();
  const stops = [...list.querySelectorAll<HTMLElement>('[data-stop]')];
  const isOnScreen = (element: Element): boolean => {
    const box = element.getBoundingClientRect();
    return box.bottom > top && box.top < bottom;
  };
  const focused = document.activeElement;
  const isAfterFocus = (stop: Element): boolean =>
    stop !== focused && !!((focused?.compareDocumentPosition(stop) ?? 0) & Node.DOCUMENT_POSITION_FOLLOWING);
  const isInside = focused !== null && focused !== list && list.contains(focused) && isOnScreen(focused);
  const neighbour = by > 0 ? stops.find(isAfterFocus) : stops.findLast((it) => it !== focused && !isAfterFocus(it));
  const next = isInside ? neighbour : stops.find(isOnScreen);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}
