// The ids in a heartbeat's reply become names of files, folders and branches, so they must be well formed.
import { z } from 'zod';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import { hex64 } from '../../protocol/event.ts';
import { hostOperations } from '../../protocol/host-operations.ts';

const { turns, agents } = hostOperations.heartbeat.output.shape;

/** Checks only the ids. Members wrote much of the rest, and one odd message must not stop every agent on a host. */
const idsSchema = z.object({
  agents,
  turns: z.array(turns.element.pick({ agent: true, delivery: true, attempt: true, thread: true, rotation: true })),
  commands: z.array(z.object({ target: hex64 })),
});

export function checkReplyIds(reply: unknown): void {
  const { error } = idsSchema.safeParse(reply);
  if (!error) return;
  const fix = 'Check that the address points to your relay, and that no proxy changes its replies.';
  throw new WilcoError('relay_error', `The relay's reply is malformed (${firstIssue(error)}). ${fix}`);
}
