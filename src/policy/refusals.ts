import { Refusal } from '../protocol/errors.ts';

/** Null means that the act is allowed. */
export type PolicyResult = Refusal | null;

/**
 * Buzz's clients expect `invalid: actor not authorized` on the wire. An operation's caller gets an `auth_error`
 * instead, whose message says who is allowed to do this.
 */
class NotAuthorized extends Refusal {
  override readonly code = 'auth_error';

  constructor(message: string) {
    super('invalid', 'actor not authorized');
    this.message = message;
  }
}

export const notAuthorized = (message: string): Refusal => new NotAuthorized(message);

/** Buzz's clients match the beginning of this text. */
export const notARelayMember = (
  why?: string,
  fix = 'Ask for a link from `wilco invite`, then run `wilco login LINK`.',
): Refusal => new Refusal('restricted', `not a relay member${why ? `: ${why}` : ''}`, fix, { reason: 'not_a_member' });

/** Buzz's clients match this text. */
export const DM_RULE = 'agents cannot post in direct messages; start a Solo chat that includes your owner instead';

export const dmRuleRefusal = (): Refusal => new Refusal('restricted', DM_RULE, undefined, { reason: 'dm_rule' });

export const huddleOver = (): Refusal => new Refusal('invalid', 'the huddle has ended');

export const ownerMissing = (): Refusal =>
  new Refusal('restricted', "an agent's private channel must include its owner", 'Add the owner as a member.');

export const firstRefusal = <Item>(items: Item[], check: (item: Item) => PolicyResult): PolicyResult =>
  items.reduce<PolicyResult>((found, item) => found ?? check(item), null);

export const ownerNotAMember = (owner: string): Refusal =>
  notARelayMember(
    `the attestation is valid, but its owner ${owner} is not a member`,
    'Run `wilco invite` to invite the owner.',
  );

/** Refuses with "only `who`" unless `allowed`. */
export const allowOnly = (allowed: boolean, who: string): PolicyResult =>
  allowed ? null : new Refusal('restricted', `only ${who}`);

export const tokenLimit = (): Refusal =>
  new Refusal('restricted', 'a token can only ask the agents that it names, and follow its own asks');
