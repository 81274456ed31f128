// Turns any error into one that can be sent to a client.
import { isOutOfSpace } from '../../protocol/disk-space.ts';
import { messageOf, Refusal, WilcoError } from '../../protocol/errors.ts';
import type { RelayNode } from './node.ts';

/** Set on failures that may be brief or limited to this node. Wilco's clients then retry by themselves. */
const RETRY_SOON_MS = 200;

export const shuttingDown = (): Refusal =>
  new Refusal('error', 'the relay is shutting down', 'Try again once it is back.', { retryInMs: RETRY_SOON_MS });

/** The error to send to the client. An unexpected error is logged in full and marked as retryable. */
export function asWilcoError(node: RelayNode, error: unknown): WilcoError {
  if (error instanceof WilcoError) return error;
  if (node.isClosing) return shuttingDown();
  if (isOutOfSpace(error)) return node.disk.recordDiskFull(error);
  node.log.error({ err: error }, 'a request failed');
  return new Refusal(
    'error',
    `internal server error: ${messageOf(error)}`,
    "Try again; the relay's log has the details.",
    { retryInMs: RETRY_SOON_MS },
  );
}

export function asRefusal(node: RelayNode, error: unknown): Refusal {
  const known = asWilcoError(node, error);
  return known instanceof Refusal
    ? known
    : new Refusal(known.code === 'conflict' ? 'duplicate' : 'invalid', known.message);
}
