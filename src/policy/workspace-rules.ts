// Who may do what outside any one channel.

import type { Steering } from '../protocol/delivery.ts';
import { breaksDmRule } from '../protocol/destination.ts';
import { type Directory, type Member, ownerOf } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { RelayRole } from '../protocol/shapes.ts';
import type { SteeredDelivery, WorkspaceAct } from './act.ts';
import { mayActAs } from './callers.ts';
import { checkAddPolicy, targetNotFound } from './channel-rules.ts';
import { checkCommandAct } from './control.ts';
import { checkAnswerAct } from './questions.ts';
import {
  allowOnly,
  dmRuleRefusal,
  firstRefusal,
  notAuthorized,
  ownerMissing,
  ownerNotAMember,
  type PolicyResult,
} from './refusals.ts';
import { checkCreateToken } from './tokens.ts';
import { personBehind } from './workflows.ts';

const roleOf = (member: Member | undefined): RelayRole | null => (member?.type === 'person' ? member.role : null);

/** The owner manages everyone else, and an admin manages plain members. */
const outranks = (actor: Member, role: RelayRole | null): boolean =>
  (roleOf(actor) === 'owner' && role !== 'owner') ||
  (roleOf(actor) === 'admin' && (role === 'member' || role === null));

export const mayInvite = (actor: Member): boolean => outranks(actor, 'member');

const HOW_TO_HAND_OVER = 'To hand it over, run `wilco members role HANDLE owner`.';

function checkRank(actor: Member, verb: 'add' | 'remove', role: RelayRole | null): PolicyResult {
  if (outranks(actor, role)) return null;
  if (role === 'owner') return notAuthorized(`Nobody can ${verb} the workspace's owner.`);
  if (role === 'admin') return notAuthorized(`Only the workspace's owner can ${verb} an admin.`);
  return notAuthorized(`Only the workspace's owner and admins can ${verb} a member.`);
}

function checkSetRole(actor: Member, target: string): PolicyResult {
  if (roleOf(actor) !== 'owner') return notAuthorized("Only the workspace's owner can change someone's role.");
  return target === actor.pubkey
    ? notAuthorized(`You own the workspace, and it must have an owner. ${HOW_TO_HAND_OVER}`)
    : null;
}

/** Nobody resets their own key, or a thief could end the recovery code that would stop them. */
function checkReset(directory: Directory, actor: Member, target: string): PolicyResult {
  const role = roleOf(directory.member(target));
  if (role === null)
    return new Refusal('invalid', `${directory.displayNameOf(target)} is not a person in this workspace`);
  if (outranks(actor, role)) return null;
  if (role === 'owner')
    return notAuthorized("The key of the workspace's owner can be reset only in a shell on the relay's machine.");
  if (target === actor.pubkey) return notAuthorized('To replace your own key, run `wilco key rotate`.');
  return notAuthorized(
    role === 'admin'
      ? "Only the workspace's owner can reset an admin's key."
      : "Only the workspace's owner and admins can reset a member's key.",
  );
}

function checkArchive(directory: Directory, actor: Member, target: string): PolicyResult {
  const isOwn = target === actor.pubkey || directory.agent(target)?.owner === actor.pubkey;
  if (isOwn || outranks(actor, roleOf(directory.member(target)))) return null;
  return notAuthorized(
    roleOf(actor) === 'admin'
      ? "An admin cannot archive or unarchive another admin or the workspace's owner."
      : 'You can archive or unarchive only yourself and your own agents.',
  );
}

function checkSteer(
  directory: Directory,
  actor: Member,
  verb: Steering,
  { from, to, chain: { origin } }: SteeredDelivery,
): PolicyResult {
  const owner = directory.agent(to)?.owner;
  const entitled = verb === 'ack' ? [to] : verb === 'resume' ? [origin, owner] : [origin, owner, from];
  const names = new Set(entitled.flatMap((pubkey) => (pubkey ? [directory.displayNameOf(pubkey)] : [])));
  return allowOnly(entitled.includes(actor.pubkey), `${[...names].join(' or ')} can ${verb} this delivery`);
}

/** An agent's first proven owner is permanent, and a person or a host never becomes an agent. */
function checkOwner(directory: Directory, agent: string, owner: string): PolicyResult {
  const known = directory.identities.get(directory.holderOf(agent));
  if (known && known.type !== 'agent')
    return new Refusal('restricted', `that key belongs to the ${known.type} ${known.name}`);
  if (known && known.owner !== owner) return new Refusal('restricted', `that key already has another owner`);
  if (directory.member(owner)?.type === 'person') return null;
  return ownerNotAMember(owner);
}

export function checkWorkspaceAct(directory: Directory, actor: Member, act: WorkspaceAct): PolicyResult {
  switch (act.type) {
    case 'sendEvent':
    case 'publishOutsideChannel':
    case 'upload':
    case 'markRead':
      return null;
    case 'deleteEvent':
      return [act.author, directory.agent(act.author)?.owner].includes(actor.pubkey) ? null : targetNotFound('delete');
    case 'finishTurn':
      return allowOnly(mayActAs(directory, act.host, actor.pubkey), "an agent's host can end its turn");
    case 'reportSteps':
      return allowOnly(mayActAs(directory, act.host, actor.pubkey), "an agent's host can report its steps");
    case 'recheck':
      return allowOnly(actor.pubkey === act.owner, "a branch's owner can run its check again");
    case 'dismiss':
      return allowOnly(
        directory.agent(act.agent)?.owner === actor.pubkey,
        "the agent's owner can dismiss a declined ask",
      );
    case 'createChannel': {
      const owner = ownerOf(actor);
      if (act.private && owner && !act.invitees.some(({ pubkey }) => pubkey === owner)) return ownerMissing();
      return firstRefusal(act.invitees, ({ pubkey }) => checkAddPolicy(directory, actor, pubkey));
    }
    case 'openDm':
      return breaksDmRule(actor, [actor.pubkey, ...act.others]) ? dmRuleRefusal() : null;
    case 'link':
      if (act.for === 'invite') return allowOnly(mayInvite(actor), "the workspace's owner and admins can invite");
      return allowOnly(actor.type === 'person', 'a person can make this link');
    case 'resetKey':
      return checkReset(directory, actor, act.target);
    case 'revokeInvite':
      return allowOnly(mayInvite(actor), "the workspace's owner and admins can revoke an invite");
    case 'createToken':
      return checkCreateToken(directory, actor, act.agents);
    case 'revokeToken':
      return allowOnly(act.owner === actor.pubkey || outranks(actor, null), 'its owner or an admin can revoke a token');
    case 'addPerson':
      return checkRank(actor, 'add', act.role);
    case 'removePerson':
      return checkRank(actor, 'remove', roleOf(directory.member(act.target)));
    case 'setRole':
      return checkSetRole(actor, act.target);
    case 'leaveRelay':
      return roleOf(actor) === 'owner'
        ? new Refusal('invalid', "the workspace's owner cannot leave it", HOW_TO_HAND_OVER)
        : null;
    case 'archive':
      return checkArchive(directory, actor, act.target);
    case 'addAgent':
      return (
        allowOnly(act.owner === actor.pubkey, 'the person who attested an agent can add it') ??
        checkOwner(directory, act.agent, act.owner)
      );
    case 'removeAgent':
      return allowOnly(
        directory.agent(act.agent)?.owner === actor.pubkey || outranks(actor, null),
        'its owner or an admin can remove an agent',
      );
    case 'removeHost':
      return allowOnly(act.owner === actor.pubkey, 'its owner can unpair a host');
    case 'replaceHostKey':
      return allowOnly(act.owner === actor.pubkey, "its owner can replace a host's key");
    case 'replaceWebhookSecret':
      return allowOnly(
        personBehind(directory, act.author) === actor.pubkey,
        "the person who wrote a workflow, or whose agent did, can replace its webhook's secret",
      );
    case 'replaceAllWebhookSecrets':
      return allowOnly(roleOf(actor) === 'owner', "the workspace's owner can replace every webhook's secret");
    case 'setRetention':
      return allowOnly(outranks(actor, null), "the workspace's owner and admins can change retention");
    case 'command':
      return checkCommandAct(directory, actor, act);
    case 'answerQuestion':
      return checkAnswerAct(directory, actor, act.delivery);
    case 'ownerPrivate':
    case 'writeMemory':
      return allowOnly(
        act.others.every((other) => other === ownerOf(actor) || directory.agent(other)?.owner === actor.pubkey),
        'an agent and its owner can exchange this kind of event',
      );
    case 'steer':
      return checkSteer(directory, actor, act.verb, act.delivery);
    case 'notify':
      return act.reachesPrivate
        ? allowOnly(roleOf(actor) === 'owner', "the workspace's owner can allow a private or loopback address")
        : allowOnly(actor.type === 'person', 'a person can have notifiers');
    case 'fileLease':
      return allowOnly(
        [act.holder, directory.agent(act.holder)?.owner].includes(actor.pubkey),
        "a lease's holder or its owner can release it",
      );
    case 'hostTask':
    case 'heartbeat':
      return new Refusal('restricted', 'only a host sends heartbeats');
  }
}
