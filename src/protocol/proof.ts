// Any server can claim a workspace's public key. Signing this digest proves that it has the secret key.

import { digest } from './event.ts';

/** An event's id is the digest of a JSON array, so a caller cannot use this to get an event signed. */
export const proofDigest = (caller: string, nonce: string): string => digest(`wilco-proof:${caller}:${nonce}`);
