// Keeps the start and the end of a text of any length, in constant memory.

/** A slice keeps the whole string that it was cut from in memory. A copy does not. */
export const copyOf = (text: string): string => Buffer.from(text, 'utf16le').toString('utf16le');

/** A cut moves to a line break, if there is one this near. */
const MAX_LINE_SEARCH = 200;

function withoutPartialEnd(head: string): string {
  const lineEnd = head.lastIndexOf('\n') + 1;
  const isNear = lineEnd > 0 && head.length - lineEnd < MAX_LINE_SEARCH;
  return isNear ? head.slice(0, lineEnd) : head.replace(/[\ud800-\udbff]$/, '');
}

function withoutPartialStart(tail: string): string {
  const lineStart = tail.indexOf('\n') + 1;
  const isNear = lineStart > 0 && lineStart < Math.min(MAX_LINE_SEARCH, tail.length);
  return isNear ? tail.slice(lineStart) : tail.replace(/^[\udc00-\udfff]/, '');
}

export class BoundedText {
  /** Of all that was appended. */
  length = 0;
  readonly #headLimit: number;
  readonly #tailLimit: number;
  #head = '';
  #tail = '';

  /** Most of `limit` goes to the end, which is where a command says how it went. */
  constructor(limit: number) {
    this.#headLimit = Math.floor(limit / 4);
    this.#tailLimit = limit - this.#headLimit;
  }

  append(text: string): this {
    const room = this.#headLimit - this.#head.length;
    if (room > 0) this.#head += copyOf(text.slice(0, room));
    this.#tail += copyOf(text.slice(Math.max(room, text.length - this.#tailLimit)));
    if (this.#tail.length > 2 * this.#tailLimit) this.#tail = copyOf(this.#tail.slice(-this.#tailLimit));
    this.length += text.length;
    return this;
  }

  /** How much of the text `toString` shows. */
  get keptLength(): number {
    return Math.min(this.length, this.#headLimit + this.#tailLimit);
  }

  /** `clean` is applied on each side of the cut, so that it cannot affect the note between them. */
  toString(clean = (text: string): string => text): string {
    if (this.length === this.keptLength) return clean(this.#head + this.#tail);
    const head = withoutPartialEnd(this.#head);
    const tail = withoutPartialStart(this.#tail.slice(-this.#tailLimit));
    const cut = (this.length - head.length - tail.length).toLocaleString('en');
    return `${clean(head).replace(/\n$/, '')}\n[… ${cut} characters cut …]\n${clean(tail)}`;
  }
}

export const cutMiddle = (text: string, limit: number): string => new BoundedText(limit).append(text).toString();
