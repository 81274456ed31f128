// Who may stay in a huddle.
import type { Directory, HuddleStream } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import { gate } from './gate.ts';
import type { PolicyResult } from './refusals.ts';

/** Anyone who could not join now must leave. So must anyone just removed, even if an open channel would let them in. */
export function checkStayInHuddle(
  before: Directory,
  now: Directory,
  pubkey: string,
  { id, huddle }: HuddleStream,
): PolicyResult {
  const refusal = gate(now, pubkey, { type: 'joinHuddle', channel: huddle.parent, huddle: id });
  const wasRemoved = (channel: string): boolean =>
    before.channel(channel)?.members[pubkey] !== undefined && now.channel(channel)?.members[pubkey] === undefined;
  return refusal ?? ([huddle.parent, id].some(wasRemoved) ? new Refusal('restricted', 'channel access revoked') : null);
}
