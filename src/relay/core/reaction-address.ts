// Where reactions are stored. Those of a person and their agents on one event share an address, so that they can be counted.
import { personBehind } from '../../policy/workflows.ts';
import { Refusal } from '../../protocol/errors.ts';
import { digest } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { limits } from '../../protocol/limits.ts';
import { authorOf } from '../../protocol/workflows.ts';
import type { Transaction } from './transaction.ts';

/** The address for a new reaction, or null if the member has already added that emoji. Throws at a limit. */
export function claimReactionAddress(tx: Transaction, member: string, target: string, emoji: string): string | null {
  const { data, directory, relay } = tx;
  const address = digest(`reactions:${personBehind(directory, member)}:${target}`);
  const shared = data.events.where('address', address);
  const own = shared.filter(({ event }) => directory.accountOf(authorOf(event, relay)) === member);
  // A reaction that an earlier version stored has an address of its own.
  const earlier = data.events.where('address', digest(`${Kind.reaction}:${member}:${target}:${emoji}`));
  if (earlier.length > 0 || own.some(({ event }) => event.content === emoji)) return null;

  const fix = 'Remove one first.';
  if (own.length >= limits.reactions)
    throw new Refusal('invalid', `a member has at most ${limits.reactions} reactions on a message`, fix);
  if (shared.length >= limits.reactionsPerPerson) {
    const limit = `a person and their agents have at most ${limits.reactionsPerPerson} reactions on a message`;
    throw new Refusal('invalid', limit, fix);
  }
  return address;
}
