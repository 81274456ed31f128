// Who may do what in a channel.

import { breaksDmRule } from '../protocol/destination.ts';
import { type Channel, type Directory, isChat, type Member } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import { FULL_AUTONOMY } from '../protocol/terminal-chats.ts';
import type { ChannelAct, Invitee } from './act.ts';
import { NOT_A_CHANNEL_MEMBER } from './read.ts';
import { dmRuleRefusal, huddleOver, notAuthorized, ownerMissing, type PolicyResult } from './refusals.ts';
import { checkRunWorkflow, checkSaveWorkflow } from './workflows.ts';

interface ChannelContext {
  directory: Directory;
  actor: Member;
  channel: Channel;
}

const isOwnerOrAdmin = ({ actor, channel }: ChannelContext): boolean =>
  channel.members[actor.pubkey] === 'owner' || channel.members[actor.pubkey] === 'admin';
const isOwner = ({ actor, channel }: ChannelContext): boolean => channel.members[actor.pubkey] === 'owner';

/** Removed agents count too, so that an owner can still clean up after them. */
function isOwnAgent({ directory, actor }: ChannelContext, pubkey: string): boolean {
  const identity = directory.identities.get(pubkey);
  return identity?.type === 'agent' && identity.owner === actor.pubkey;
}

function checkWrite({ actor, channel }: ChannelContext): PolicyResult {
  if ((channel.members[actor.pubkey] ?? channel.joinRole) !== 'guest') return null;
  // Do not name the channel: a refused answer is shown to the agent's owner, who may not be a member.
  return new Refusal(
    'restricted',
    'only members can post in this channel',
    'Ask one of its owners to make you a member.',
  );
}

function checkLastOwner({ channel }: ChannelContext, leaver: string): PolicyResult {
  const others = Object.entries(channel.members).some(([pubkey, role]) => role === 'owner' && pubkey !== leaver);
  if (others || channel.members[leaver] !== 'owner') return null;
  return new Refusal('invalid', 'cannot remove the last owner', 'Make another member an owner first.');
}

/**
 * Checks that a member lets this actor add them to a channel. An agent can always add its owner, because its private
 * channels must include the owner.
 */
export function checkAddPolicy(directory: Directory, actor: Member, pubkey: string): PolicyResult {
  const target = directory.member(pubkey);
  if (!target)
    return new Refusal('invalid', `${pubkey} is not a relay member`, 'Run `wilco invite` to invite them first.');
  const allowed =
    target.addPolicy === 'anyone' ||
    target === actor ||
    (actor.type === 'agent' && actor.owner === pubkey) ||
    (target.addPolicy === 'owner_only' && target.type === 'agent' && target.owner === actor.pubkey);
  return allowed ? null : new Refusal('restricted', `${target.name} does not let you add them to channels`);
}

function checkAdd(context: ChannelContext, { pubkey, role }: Invitee): PolicyResult {
  const current = context.channel.members[pubkey];
  if (current === role) return checkWrite(context);
  if ((role === 'owner' || current === 'owner') && !isOwner(context))
    return notAuthorized("Only the channel's owners can make someone an owner or change an owner's role.");
  if ((role === 'admin' || current) && !isOwnerOrAdmin(context))
    return notAuthorized("Only the channel's owners and admins can add an admin or change a role.");
  return (
    checkWrite(context) ??
    (current ? checkLastOwner(context, pubkey) : checkAddPolicy(context.directory, context.actor, pubkey))
  );
}

function checkRemove(context: ChannelContext, target: string): PolicyResult {
  const { directory, actor, channel } = context;
  if (!(target in channel.members))
    return new Refusal('invalid', `${directory.nameOf(target)} is not in #${channel.name}`);
  if (actor.type === 'agent' && isChat(directory.member(target)) && (channel.cap ?? FULL_AUTONOMY) < FULL_AUTONOMY) {
    const fix = `Ask a person to run \`wilco channels remove ROOM ${directory.nameOf(target)}\`.`;
    return new Refusal('restricted', 'an agent cannot take a chat out of a room that caps its autonomy', fix);
  }
  // An agent may remove no person at all, or one agent could remove another agent's owner. Nor may anyone else remove
  // the owner of the agent that created the channel, or that agent could promote a person to do it.
  const isByAgent = actor.type === 'agent' && directory.member(target)?.type === 'person';
  const isCreatorsOwner = directory.agent(channel.creator)?.owner === target && target !== actor.pubkey;
  if (channel.private && (isByAgent || isCreatorsOwner)) return ownerMissing();
  const targetIsOwner = channel.members[target] === 'owner';
  const allowed =
    target === actor.pubkey ||
    isOwnAgent(context, target) ||
    (targetIsOwner ? isOwner(context) : isOwnerOrAdmin(context));
  if (allowed) return checkLastOwner(context, target);
  return notAuthorized(
    targetIsOwner
      ? `Only an owner of #${channel.name} can remove another owner.`
      : `Only an owner or admin of #${channel.name} can remove other members.`,
  );
}

function checkEditChannel(context: ChannelContext, fields: string[], makesPrivate: boolean): PolicyResult {
  const { actor, channel } = context;
  if (fields.every((field) => field === 'topic' || field === 'purpose')) {
    return actor.pubkey in channel.members ? checkWrite(context) : new Refusal('restricted', NOT_A_CHANNEL_MEMBER);
  }
  if (fields.includes('autonomy_cap') && actor.type !== 'person')
    return notAuthorized("Only a person can set a room's autonomy cap. Ask your owner.");
  if (fields.includes('auto_join')) {
    if (actor.type !== 'person' || actor.role === 'member')
      return notAuthorized("Only the workspace's owner and admins can choose which channels newcomers join.");
    if (fields.length === 1) return null;
  }
  if (!isOwnerOrAdmin(context))
    return notAuthorized(`Only an owner or admin of #${channel.name} can change its settings.`);
  return makesPrivate && actor.type === 'agent' && !(actor.owner in channel.members) ? ownerMissing() : null;
}

/**
 * `context` has the channel in which the huddle is held. Joining needs write access to it and to the huddle's stream.
 */
function checkHuddle(context: ChannelContext, { type, huddle }: Extract<ChannelAct, { huddle: string }>): PolicyResult {
  const stream = context.directory.huddle(huddle);
  if (stream?.huddle.parent !== context.channel.id) return huddleOver();
  if (type === 'joinHuddle') return checkWrite(context) ?? checkWrite({ ...context, channel: stream });
  const allowed = stream.creator === context.actor.pubkey || isOwnerOrAdmin(context);
  return allowed
    ? null
    : notAuthorized("Only the member who started a huddle and the channel's owners and admins can end it.");
}

/** Deliberately the same text as for a message that does not exist. */
export const targetNotFound = (verb: 'edit' | 'delete' | 'moderate'): Refusal =>
  verb === 'edit'
    ? new Refusal('invalid', 'edit target not found or not editable by you')
    : new Refusal('invalid', 'deletion target not found or not deletable by you');

const dmMembersFixed = (): Refusal =>
  new Refusal('invalid', "a DM's members cannot change", 'Open another DM with everyone in it.');
const notADm = (): Refusal => new Refusal('invalid', 'that channel is not a DM');

function checkByType(context: ChannelContext, act: ChannelAct): PolicyResult {
  const { actor, channel } = context;
  const isDm = channel.type === 'dm';
  switch (act.type) {
    case 'post':
      return checkWrite(context);
    case 'amend': {
      const allowed =
        act.author === actor.pubkey ||
        isOwnAgent(context, act.author) ||
        (act.verb === 'moderate' && isOwnerOrAdmin(context));
      if (!allowed) return targetNotFound(act.verb);
      return act.verb === 'edit' ? checkWrite(context) : null;
    }
    case 'addMember':
      if (isDm) return actor.type === 'agent' ? dmRuleRefusal() : dmMembersFixed();
      return checkAdd(context, act.invitee);
    case 'removeMember':
      return isDm ? dmMembersFixed() : checkRemove(context, act.target);
    case 'editChannel':
      return checkEditChannel(context, act.fields, act.makesPrivate);
    case 'deleteChannel':
      // Deleting it would hide its history from the agent's owner.
      if (channel.private && actor.type === 'agent') return ownerMissing();
      return isOwner(context) ? null : notAuthorized(`Only an owner of #${channel.name} can delete it.`);
    case 'join':
      return null;
    case 'widenDm':
      if (!isDm) return notADm();
      return breaksDmRule(actor, [...Object.keys(channel.members), ...act.added]) ? dmRuleRefusal() : null;
    case 'hideDm':
      return isDm ? null : notADm();
    case 'saveWorkflow':
      return checkWrite(context) ?? checkSaveWorkflow(context.directory, actor.pubkey, act);
    case 'runWorkflow':
      return checkWrite(context) ?? checkRunWorkflow(context.directory, actor.pubkey, act.author);
    case 'joinHuddle':
    case 'endHuddle':
      return checkHuddle(context, act);
  }
}

export function checkChannelAct(directory: Directory, actor: Member, act: ChannelAct): PolicyResult {
  const channel = directory.channel(act.channel);
  if (!channel || (channel.private && !(actor.pubkey in channel.members))) {
    // A private channel looks the same as an unknown channel, except to someone who tries to join.
    const text = act.type !== 'join' ? NOT_A_CHANNEL_MEMBER : channel ? 'channel is private' : undefined;
    return text
      ? new Refusal('restricted', text, 'Ask a member to add you.')
      : new Refusal('invalid', 'channel not found');
  }
  if (channel.type === 'dm' && breaksDmRule(actor, Object.keys(channel.members))) return dmRuleRefusal();
  // Text in a huddle's stream would escape the rules of the huddle's channel. Any event can contain text, and an
  // agent's owner may not be in a stream that the relay created, so such a stream accepts no writes at all.
  const changesMembers = act.type === 'addMember' || act.type === 'removeMember';
  if (channel.huddle && (channel.huddle.isAudioOnly || !changesMembers))
    return new Refusal(
      'invalid',
      "a huddle's stream is only for audio",
      'Write in the channel where the huddle is held.',
    );
  const reopens = act.type === 'editChannel' && act.fields.includes('archived');
  if (channel.archived && !reopens && act.type !== 'deleteChannel')
    return new Refusal('invalid', 'channel is archived');
  return checkByType({ directory, actor, channel }, act);
}
