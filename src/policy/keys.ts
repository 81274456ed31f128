// What follows from a change of key: the old key is refused, and after a reset the new one is not yet trusted.
import { attestAgain, confirmOnHost } from '../protocol/confirmation.ts';
import { type Agent, type Directory, type Host, type Member, ownerOf } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { ChannelAct, WorkspaceAct } from './act.ts';
import { accessEnded, keyReplaced, notAdmitted } from './not-admitted.ts';
import { allowOnly, notARelayMember, type PolicyResult } from './refusals.ts';

/** A copy of a host's home has its agents' keys, and any member can read their newer attestations. */
function checkHostsUnchanged({ identities }: Directory, { hosts }: Agent): PolicyResult {
  const hasNewKey = hosts.map((it) => identities.get(it)).some((host) => host?.type === 'host' && host.replaces);
  return hasNewKey ? notARelayMember('only its host can act as this agent', "Use the host's machine.") : null;
}

/**
 * Refuses a person's or a host's replaced key, and a hosted agent's own key once its attester's or its host's is. The gate sees only
 * accounts, so every request passes this too.
 */
export function checkKey(directory: Directory, key: string): PolicyResult {
  const agent = directory.agent(key);
  if (agent) return checkAttester(directory, agent, null) ?? checkHostsUnchanged(directory, agent);
  const known = directory.identities.get(key);
  if (known?.type === 'host' && known.replacedBy) return accessEnded(directory, key);
  return directory.currentKey(key) === key ? null : keyReplaced(directory, key);
}

/** Lets in a person's current key, and the recovery keys that no later change has ended. */
export function checkKeyHolder(directory: Directory, key: string): PolicyResult {
  const account = directory.holderOf(key);
  const holder = directory.admitted(account);
  if (!holder) return notAdmitted(directory, account);
  if (!directory.isRecoveryKey(key))
    return checkKey(directory, key) ?? allowOnly(holder.type === 'person', 'a person can change a key');
  return directory.keysOf(account).recovery.some(({ pubkey }) => pubkey === key) ? null : recoveryCodeEnded();
}

export const recoveryCodeEnded = (): Refusal =>
  new Refusal(
    'restricted',
    'this recovery code no longer works, because of a newer code or a reset',
    'Use your newest code, or ask an admin for a reset link: `wilco members reset HANDLE`.',
  );

/** Whether trust that was given to this key passes to its account's current key. A reset ends that. */
export const isSinceReset = (directory: Directory, key: string): boolean =>
  directory.keysOf(directory.accountOf(key)).sinceReset.includes(key);

/** Whether its owner's key was reset, and the new key has not been confirmed on its own machine. */
export function awaitsConfirmation(directory: Directory, subject: Agent | Host): boolean {
  const { sinceReset } = directory.keysOf(subject.owner);
  if (subject.type === 'host')
    return subject.ownerKey === null || !sinceReset.includes(subject.ownerKey ?? subject.owner);
  if (subject.hosts.length === 0) return !sinceReset.includes(subject.authTag[1]);
  return unconfirmedHostOf(directory, subject) !== undefined;
}

export const unconfirmedHostOf = (directory: Directory, { hosts }: Agent): Host | undefined =>
  hosts
    .map((pubkey) => directory.admitted(pubkey))
    .find((host): host is Host => host?.type === 'host' && awaitsConfirmation(directory, host));

function notConfirmed(directory: Directory, subject: Agent | Host): Refusal {
  const host = subject.type === 'host' ? subject : unconfirmedHostOf(directory, subject);
  const cause = `${directory.nameOf(subject.owner)}'s key was reset, and ${subject.name} does not obey the new one yet`;
  const fix = `Run ${host ? confirmOnHost(host.name) : attestAgain(subject.name)}.`;
  return new Refusal('restricted', cause, fix, { reason: 'unconfirmed' });
}

/** A webhook's secret would let a reset key's holder ask a person's agents later, once those obey a newer key. */
export function checkSeesWebhookSecrets(directory: Directory, person: string): PolicyResult {
  const agents = directory.agents().filter(({ owner }) => owner === person);
  const waiting = [...directory.hostsOf(person), ...agents].find((it) => awaitsConfirmation(directory, it));
  return waiting ? notConfirmed(directory, waiting) : null;
}

/** The agents and hosts over which an act uses an owner's rights. Removing them is left open, since they may be lost. */
function subjectsOf(act: ChannelAct | WorkspaceAct): string[] {
  switch (act.type) {
    case 'command':
      return [act.target];
    case 'steer':
    case 'answerQuestion':
      return [act.delivery.to];
    case 'ownerPrivate':
    case 'writeMemory':
      return act.others;
    case 'amend':
    case 'deleteEvent':
    case 'runWorkflow':
      return [act.author];
    case 'dismiss':
      return [act.agent];
    case 'recheck':
      return [act.host];
    case 'fileLease':
      return [act.holder];
    default:
      return [];
  }
}

/** Whoever made a reset link may have used it, so the new key gains nothing over the account's agents and hosts. */
export function checkConfirmed(directory: Directory, actor: Member, act: ChannelAct | WorkspaceAct): PolicyResult {
  const person = ownerOf(actor) ?? actor.pubkey;
  if (act.type === 'replaceWebhookSecret') return checkSeesWebhookSecrets(directory, person);
  for (const pubkey of subjectsOf(act)) {
    const subject = directory.admitted(pubkey);
    if (!subject || subject === actor || subject.type === 'person' || subject.owner !== person) continue;
    // An agent that a reset key added must not command the agents that obey a later key.
    const involved = act.type === 'command' && actor.type === 'agent' ? [subject, actor] : [subject];
    const waiting = involved.find((it) => awaitsConfirmation(directory, it));
    if (waiting) return notConfirmed(directory, waiting);
  }
  return null;
}

/**
 * A replaced key's attestation counts only where it was already in use: for the same outside agent, or for an agent on
 * the host that sends it. `host` is null if no host does.
 */
export function checkAttester(
  directory: Directory,
  { pubkey, authTag }: Pick<Agent, 'pubkey' | 'authTag'>,
  host: string | null,
): PolicyResult {
  const [, signer, conditions] = authTag;
  if (directory.currentKey(signer) === signer) return null;
  const agent = directory.agent(pubkey);
  const isInPlace = host === null ? agent?.hosts.length === 0 : agent?.hosts.includes(host);
  return isInPlace && agent?.authTag[1] === signer && agent.authTag[2] === conditions ? null : attesterReplaced();
}

export const attesterReplaced = (): Refusal =>
  new Refusal(
    'restricted',
    'not a relay member: the key that made the attestation has been replaced',
    'Its owner can add the agent again with their new key: `wilco agents add`.',
    { reason: 'not_a_member' },
  );
