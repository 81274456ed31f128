import { DM_RULE, Refusal } from '../protocol/errors.ts';

/** Null lets the act pass. */
export type Verdict = Refusal | null;

/** Buzz's clients know this refusal as `invalid`, but to an operation's caller it is a matter of rights. */
class NotAuthorized extends Refusal {
  override readonly code = 'auth_error';
}

export const notAuthorized = (fix: string): Refusal => new NotAuthorized('invalid', 'actor not authorized', fix);

export const notARelayMember = (): Refusal =>
  new Refusal('restricted', 'not a relay member', 'Ask for a link from `wilco invite`, then run `wilco login LINK`.');

export const dmRule = (): Refusal => new Refusal('restricted', DM_RULE);

export const huddleOver = (): Refusal => new Refusal('invalid', 'the huddle has ended');

export const ownerMissing = (): Refusal =>
  new Refusal('restricted', "an agent's private channel must include its owner", 'Add the owner as a member.');

export const firstRefusal = <Item>(items: Item[], judge: (item: Item) => Verdict): Verdict =>
  items.reduce<Verdict>((found, item) => found ?? judge(item), null);
