import type { Directory, Identity } from '../protocol/directory.ts';
import { PAIR_AGAIN, REJOIN, Refusal, type WilcoError } from '../protocol/errors.ts';
import { notARelayMember, type PolicyResult, tokenLimit } from './refusals.ts';

/** Buzz's clients match `not a relay member` on the wire. An operation's caller gets a plain sentence instead. */
class AccessEnded extends Refusal {
  constructor(reason: 'removed' | 'unpaired' | 'replaced', why: string, message: string) {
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

const HOW_REPLACED = {
  rotate: 'on another device',
  recover: 'with its recovery code',
  reset: 'by a reset link',
} as const;

/** No admin can reset the workspace's owner. */
export const howToGetResetLink = (person: Identity | undefined): string =>
  person?.type === 'person' && person.role === 'owner'
    ? `run \`wilco members reset ${person.name}\` on the relay's machine`
    : 'ask an admin for a reset link';

export function keyReplaced(directory: Directory, key: string): Refusal {
  const account = directory.accountOf(key);
  const [person, { all }] = [directory.identities.get(account), directory.keysOf(account)];
  const next = all[all.indexOf(key) + 1];
  const change = person?.type === 'person' ? person.keyChanges?.find((it) => it.key === next) : undefined;
  const how = change && change.type !== 'addRecovery' ? ` ${HOW_REPLACED[change.type]}` : '';
  const when = change ? ` on ${new Date(change.at).toISOString().slice(0, 10)}` : '';
  return new AccessEnded(
    'replaced',
    'this key has been replaced',
    `This key was replaced${when}${how}. On a device that has the new key, make a sign-in link, in Settings or with ` +
      '`wilco open`, and use it here, as in `wilco login LINK`. If it was not you, use your recovery code ' +
      `(\`wilco login URL --recovery-file F\`), or ${howToGetResetLink(person)}.`,
  );
}

export const unknownAfterRestore = (): Refusal =>
  notARelayMember(
    'this workspace was restored from a backup, and does not know this key',
    'If you replaced your key after the backup, use a recovery code from before it (`wilco login URL --recovery-file F`), ' +
      'or ask an admin for a reset link. If you joined after it, ask for a new invite. An agent must send its auth tag (WILCO_AUTH_TAG).',
  );

/** The refusal for a key that once had access and has lost it. Null for any other key. */
export function accessEnded({ identities }: Directory, pubkey: string): PolicyResult {
  const known = identities.get(pubkey);
  if (!known) return null;
  if (known.type === 'token') return tokenLimit();
  if (known.type === 'person')
    return known.removed
      ? new AccessEnded('removed', 'you were removed', `You were removed from this workspace. ${REJOIN}`)
      : null;
  if (known.type === 'host' && known.replacedBy)
    return new AccessEnded(
      'unpaired',
      "this host's key has been replaced",
      "This host's key was replaced on another machine. To run the host here instead, sign in here as its owner, and run `wilco key rotate`.",
    );
  if (known.type === 'host' && known.removed)
    return new AccessEnded(
      'unpaired',
      'its owner has unpaired this host',
      `${known.ownerRejoined ? 'This host was unpaired when its owner was removed from the workspace' : 'Its owner has unpaired this host'}. ${PAIR_AGAIN}`,
    );
  if (identities.get(known.owner)?.removed) return ownerRemoved(known.type);
  const fix = 'Its owner can add it again: `wilco agents add NAME --outside --key-file F`.';
  return known.removed ? notARelayMember('this agent was removed', fix) : null;
}

/** The refusal for a key that the directory does not admit. */
export const notAdmitted = (directory: Directory, pubkey: string): Refusal =>
  accessEnded(directory, pubkey) ?? notARelayMember();
