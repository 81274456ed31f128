import { isOutOfSpace } from '../../protocol/disk-space.ts';
import { messageOf, Refusal, WilcoError } from '../../protocol/errors.ts';
import type { RelayNode } from './node.ts';

/** Marks a failure that may be this node's alone, or over in a moment. Wilco's clients then try again by themselves. */
const SOON = 200;

export const shuttingDown = (): Refusal =>
  new Refusal('error', 'the relay is shutting down', 'Try again once it is back.', { retryInMs: SOON });

/** Any error as the client is told it. One that the relay did not mean is logged whole, and may be tried again. */
export function asWilcoError(node: RelayNode, error: unknown): WilcoError {
  if (error instanceof WilcoError) return error;
  if (node.isClosing) return shuttingDown();
  if (isOutOfSpace(error)) return node.disk.overflowed(error);
  node.log.error({ err: error }, 'a request failed');
  return new Refusal(
    'error',
    `internal server error: ${messageOf(error)}`,
    "Try again; the relay's log has the details.",
    { retryInMs: SOON },
  );
}

export function asRefusal(node: RelayNode, error: unknown): Refusal {
  const known = asWilcoError(node, error);
  return known instanceof Refusal
    ? known
    : new Refusal(known.code === 'conflict' ? 'duplicate' : 'invalid', known.message);
}
