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

/** Runs before any schema, so that validating a frame or a body takes bounded time. */
export function checkValueCount(json: unknown): void {
  let count = 0;
  for (let level = [json], depth = 0; level.length > 0; depth++) {
    count += level.length;
    if (count > limits.jsonValues)
      throw new Refusal('invalid', `a frame or a body has at most ${limits.jsonValues} JSON values`);
    if (depth > limits.jsonDepth)
      throw new Refusal('invalid', `a frame or a body is at most ${limits.jsonDepth} levels deep`);
    const next: unknown[] = [];
    for (const value of level) {
      if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) next.push(inner);
    }
    level = next;
  }
}
