import { AIMING_MS } from '../steps/use-pointer.ts';

const topOf = (element: Element): number => element.getBoundingClientRect().top;

/** Keeps one element of a list at its place on the screen for a moment, while the rows grow or shrink around it. */
export class ScrollHold {
  readonly #container: HTMLElement;
  readonly #space: HTMLElement;
  readonly #onRelease: () => void;
  #observer: ResizeObserver | undefined;
  #held: { element: Element; top: number } | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** `space` is the empty element above the rows, which pushes a short list down to the composer. */
  constructor(container: HTMLElement, space: HTMLElement, onRelease: () => void) {
    this.#container = container;
    this.#space = space;
    this.#onRelease = onRelease;
  }

  get isActive(): boolean {
    return this.#held !== undefined;
  }

  /** Rows have fractional heights, which `clientHeight` would round. */
  get spaceAbove(): number {
    return topOf(this.#space.nextElementSibling ?? this.#space) - topOf(this.#space);
  }

  /** Starts the hold, or starts it over. */
  start(element: Element): void {
    const { spaceAbove } = this;
    // The space reaches down behind the rows, so that the browser need not scroll back when they shrink.
    const height = this.#container.scrollHeight;
    Object.assign(this.#space.style, { flexGrow: 0, height: `${height}px`, marginBottom: `${spaceAbove - height}px` });
    this.#held = { element, top: topOf(element) };

    this.#observer?.disconnect();
    // Observers run in the order they were made, so this one runs after the virtual list's, and before the paint.
    this.#observer = new ResizeObserver(() => this.#restore());
    this.#observer.observe(element.closest('[data-row]') ?? element, { box: 'border-box' });
    this.#container.addEventListener('scroll', this.#acceptScroll, true);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.release(), AIMING_MS);
  }

  release(): void {
    if (!this.#held) return;
    this.#held = undefined;
    clearTimeout(this.#timer);
    this.#observer?.disconnect();
    this.#container.removeEventListener('scroll', this.#acceptScroll, true);
    Object.assign(this.#space.style, { flexGrow: '', height: '', marginBottom: '' });
    this.#onRelease();
  }

  readonly #acceptScroll = (): void => {
    if (this.#held) this.#held.top = topOf(this.#held.element);
  };

  /** Just after a scroll downwards, the virtual list keeps the bottom of its first visible row still, not the top. */
  #restore(): void {
    if (this.#held?.element.isConnected) this.#container.scrollTop += topOf(this.#held.element) - this.#held.top;
  }
}
