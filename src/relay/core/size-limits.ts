// Limits on the size of events, frames and request bodies.
import { Refusal } from '../../protocol/errors.ts';
import { byteLength, type NostrEvent } from '../../protocol/event.ts';
import { limits } from '../../protocol/limits.ts';

type Sized = Pick<NostrEvent, 'content' | 'tags'>;

export function refuseSize({ content, tags }: Sized): Refusal | null {
  const bytes = content.length * 3 > limits.contentBytes ? byteLength(content) : content.length;
  if (bytes > limits.contentBytes)
    return new Refusal(
      'invalid',
      `content is ${bytes} bytes, over the limit of ${limits.contentBytes}`,
      'Send it in parts.',
    );
  if (tags.length > limits.tags) return new Refusal('invalid', `an event has at most ${limits.tags} tags`);
  if (tags.some((tag) => tag.some((value) => value.length > limits.tagValueLength)))
    return new Refusal('invalid', `a tag's value has at most ${limits.tagValueLength} characters`);
  return null;
}

export function checkSize(event: Sized): void {
  const refusal = refuseSize(event);
  if (refusal) throw refusal;
}

/** The position of the quote that ends the string, or else the end of the text. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text[end - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

/** Measures JSON before it is parsed, since building many small values costs far more than reading their text. */
export function refuseJsonSize(text: string): Refusal | null {
  let [values, depth, isFirstInList] = [1, 0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character <= ' ') continue;
    const isClosing = character === ']' || character === '}';
    if (character === ',' || (isFirstInList && !isClosing)) values++;
    if (values > limits.jsonValues)
      return new Refusal('invalid', `a frame or a body has at most ${limits.jsonValues} JSON values`);
    if (depth > limits.jsonDepth && !isClosing)
      return new Refusal('invalid', `a frame or a body is at most ${limits.jsonDepth} levels deep`);
    isFirstInList = character === '[' || character === '{';
    if (isFirstInList) depth++;
    else if (isClosing) depth--;
    else if (character === '"') at = endOfString(text, at);
  }
  return null;
}

export function checkJsonSize(text: string): void {
  const refusal = refuseJsonSize(text);
  if (refusal) throw refusal;
}

export function refuseFrameSize(text: string): Refusal | null {
  if (Buffer.byteLength(text) <= limits.frameBytes) return refuseJsonSize(text);
  return new Refusal('invalid', `a frame has at most ${limits.frameBytes} bytes`);
}
