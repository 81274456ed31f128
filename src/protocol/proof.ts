// Any server can name a workspace's public key. This shows that it holds the secret one.
import { z } from 'zod';
import { digest, hex64 } from './event.ts';
import type { Operation } from './operations/index.ts';

/** An event's id is the digest of a JSON array, so no caller can have an event signed this way. */
export const proofDigest = (caller: string, nonce: string): string => digest(`wilco-proof:${caller}:${nonce}`);

export const proofOperations = {
  prove: {
    summary: "The workspace key's signature of the SHA-256 of `wilco-proof:CALLER:NONCE`.",
    input: z.object({ nonce: hex64 }),
    output: z.object({
      sig: z.string().regex(/^[0-9a-f]{128}$/),
      restoredFrom: z
        .object({ log: z.string(), seq: z.int() })
        .nullable()
        .describe('The log whose backup this one began with, and how far that went.'),
    }),
  },
} as const satisfies Record<string, Operation>;
