import type { Directory } from '../protocol/directory.ts';
import { PAIR_AGAIN, REJOIN, Refusal, type WilcoError } from '../protocol/errors.ts';
import { notARelayMember, type PolicyResult } from './refusals.ts';

/** Buzz's clients match `not a relay member` on the wire. An operation's caller gets a plain sentence instead. */
class AccessEnded extends Refusal {
  constructor(reason: 'removed' | 'unpaired', why: string, message: string) {
    super('restricted', `not a relay member: ${why}`, undefined, { reason });
    this.message = message;
  }
}

/** An error's message, with the beginning that Buzz's clients match. */
export const messageForBuzz = (error: WilcoError): string =>
  error instanceof AccessEnded ? `not a relay member: ${error.message}` : error.message;

export const ownerRemoved = (type: 'agent' | 'host'): Refusal =>
  new AccessEnded(
    'removed',
    `this ${type}'s owner was removed`,
    `This ${type}'s owner was removed from this workspace. If they join again, they must ${type === 'host' ? 'pair' : 'add'} it again.`,
  );

/** The refusal for a key that once had access and has lost it. Null for any other key. */
export function accessEnded({ identities }: Directory, pubkey: string): PolicyResult {
  const known = identities.get(pubkey);
  if (!known) return null;
  if (known.type === 'person')
    return known.removed
      ? new AccessEnded('removed', 'you were removed', `You were removed from this workspace. ${REJOIN}`)
      : null;
  if (known.type === 'host' && known.removed)
    return new AccessEnded(
      'unpaired',
      'its owner has unpaired this host',
      `Its owner has unpaired this host. ${PAIR_AGAIN}`,
    );
  if (identities.get(known.owner)?.removed) return ownerRemoved(known.type);
  const fix = 'Its owner can add it again: `wilco agents add NAME --outside --key-file F`.';
  return known.removed ? notARelayMember('this agent was removed', fix) : null;
}

/** The refusal for a key that the directory does not admit. */
export const notAdmitted = (directory: Directory, pubkey: string): Refusal =>
  accessEnded(directory, pubkey) ?? notARelayMember();
