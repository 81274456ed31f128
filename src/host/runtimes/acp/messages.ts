// The text that a runtime has sent since its last tool call.
import { limits } from '../../../protocol/limits.ts';
import { stripControlCodes } from './escapes.ts';

export interface Message {
  id: string | null;
  text: string;
  /** Whether it came in one chunk, as a runtime's own text does. */
  isOneChunk: boolean;
}

const MAX_MESSAGES = 1000;
const CUT_NOTE = `[The rest is cut: an answer can have ${limits.answerBytes} bytes.]`;

export class Messages {
  readonly #messages = new Map<string | null, Message>();
  #room: number = limits.answerBytes;
  #isCut = false;
  #newest: Message | undefined;

  get newest(): Message | undefined {
    return this.#newest;
  }

  add(id: string | null, chunk: string): void {
    const text = chunk.slice(0, this.#room);
    this.#room -= text.length;
    this.#isCut ||= text.length < chunk.length;
    if (text === '') return;
    const known = this.#messages.get(id) ?? (this.#messages.size < MAX_MESSAGES ? undefined : this.#newest);
    this.#newest = known ?? { id, text: '', isOneChunk: true };
    this.#newest.text += text;
    if (known) known.isOneChunk = false;
    else this.#messages.set(id, this.#newest);
  }

  /** Escapes are removed only now, because one can span two chunks. */
  join(isWanted: (message: Message) => boolean = () => true): string {
    const texts = [...this.#messages.values()].filter(isWanted).map(({ text }) => stripControlCodes(text));
    return [...texts, ...(this.#isCut && texts.length > 0 ? [CUT_NOTE] : [])].join('\n\n');
  }
}
