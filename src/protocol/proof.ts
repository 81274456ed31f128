// Any server can name a workspace's public key. This shows that it holds the secret one.

import { digest } from './event.ts';

/** An event's id is the digest of a JSON array, so no caller can have an event signed this way. */
export const proofDigest = (caller: string, nonce: string): string => digest(`wilco-proof:${caller}:${nonce}`);
