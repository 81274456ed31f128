// The ids in a heartbeat's reply name files, folders and branches here, so they must be ids and nothing else.
import { z } from 'zod';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import { hex64 } from '../../protocol/event.ts';
import { hostOperations } from '../../protocol/host-operations.ts';

const { turns, agents } = hostOperations.heartbeat.output.shape;

/** Not the whole reply: much of it is what members wrote, and no odd message may stop every agent of a host. */
const idsSchema = z.object({
  agents,
  turns: z.array(turns.element.pick({ agent: true, delivery: true, attempt: true, thread: true, rotation: true })),
  commands: z.array(z.object({ target: hex64 })),
});

export function checkIds(reply: unknown): void {
  const { error } = idsSchema.safeParse(reply);
  if (!error) return;
  const fix = 'Check that the address leads to your relay, and that nothing between changes its replies.';
  throw new WilcoError('relay_error', `The relay's reply is malformed (${firstIssue(error)}). ${fix}`);
}
