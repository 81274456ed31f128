import { Refusal } from '../protocol/errors.ts';
import { byteLength, type NostrEvent } from '../protocol/event.ts';
import { limits } from '../protocol/limits.ts';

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
