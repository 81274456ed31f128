// Who may do what in a channel.

import { breaksDmRule } from '../protocol/destination.ts';
import { type Channel, type Directory, isChat, type Member } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import { FULL_AUTONOMY } from '../protocol/terminal-chats.ts';
import type { ChannelAct, Invitee } from './act.ts';
import { NOT_A_CHANNEL_MEMBER } from './read.ts';
import { dmRule, huddleOver, notAuthorized, ownerMissing, type Verdict } from './verdicts.ts';
import { mayRunWorkflow, maySaveWorkflow } from './workflows.ts';

interface Scene {
  directory: Directory;
  actor: Member;
  channel: Channel;
}

const manages = ({ actor, channel }: Scene): boolean =>
  ['owner', 'admin'].includes(channel.members[actor.pubkey] ?? '');
const owns = ({ actor, channel }: Scene): boolean => channel.members[actor.pubkey] === 'owner';

/** This looks at removed agents too, so that an owner can still tidy up after one. */
function isOwnAgent({ directory, actor }: Scene, pubkey: string): boolean {
  const identity = directory.identities.get(pubkey);
  return identity?.type === 'agent' && identity.owner === actor.pubkey;
}

function mayWrite({ actor, channel }: Scene): Verdict {
  if ((channel.members[actor.pubkey] ?? channel.joinRole) !== 'guest') return null;
  // The channel goes unnamed: a refused answer is shown to its agent's owner, who may not be a member.
  return new Refusal('restricted', 'only members can post in this channel', 'Ask one of its owners for a role.');
}

function keepsAnOwner({ channel }: Scene, leaver: string): Verdict {
  const others = Object.entries(channel.members).some(([pubkey, role]) => role === 'owner' && pubkey !== leaver);
  if (others || channel.members[leaver] !== 'owner') return null;
  return new Refusal('invalid', 'cannot remove the last owner', 'Make another member an owner first.');
}

/** Whether a key lets this actor add it to a channel. An agent can always add its owner: it has to. */
export function mayBeAdded(directory: Directory, actor: Member, pubkey: string): Verdict {
  const target = directory.member(pubkey);
  if (!target) return new Refusal('invalid', `${pubkey} is not a relay member`, 'Invite them first: `wilco invite`.');
  const allowed =
    target.addPolicy === 'anyone' ||
    target === actor ||
    (actor.type === 'agent' && actor.owner === pubkey) ||
    (target.addPolicy === 'owner_only' && target.type === 'agent' && target.owner === actor.pubkey);
  return allowed ? null : new Refusal('restricted', `${target.name} does not let you add them to channels`);
}

function mayAdd(scene: Scene, { pubkey, role }: Invitee): Verdict {
  const current = scene.channel.members[pubkey];
  if (current === role) return mayWrite(scene);
  if ((role === 'owner' || current === 'owner') && !owns(scene))
    return notAuthorized('Only owners grant or remove owners.');
  if ((role === 'admin' || current) && !manages(scene)) return notAuthorized('Only owners and admins change roles.');
  return mayWrite(scene) ?? (current ? keepsAnOwner(scene, pubkey) : mayBeAdded(scene.directory, scene.actor, pubkey));
}

function mayRemove(scene: Scene, target: string): Verdict {
  const { directory, actor, channel } = scene;
  if (!(target in channel.members))
    return new Refusal('invalid', `${directory.nameOf(target)} is not in #${channel.name}`);
  if (actor.type === 'agent' && isChat(directory.member(target)) && (channel.cap ?? FULL_AUTONOMY) < FULL_AUTONOMY) {
    const fix = `A person can: \`wilco channels remove ROOM ${directory.nameOf(target)}\`.`;
    return new Refusal('restricted', 'an agent cannot take a chat out of a room that caps its autonomy', fix);
  }
  // Any person, or one agent could do it for another. Nor can a person whom the creator has promoted do it for it.
  const isByAgent = actor.type === 'agent' && directory.member(target)?.type === 'person';
  const isCreatorsOwner = directory.agent(channel.creator)?.owner === target && target !== actor.pubkey;
  if (channel.private && (isByAgent || isCreatorsOwner)) return ownerMissing();
  const allowed =
    target === actor.pubkey ||
    isOwnAgent(scene, target) ||
    (channel.members[target] === 'owner' ? owns(scene) : manages(scene));
  return allowed ? keepsAnOwner(scene, target) : notAuthorized(`Ask an owner or admin of #${channel.name}.`);
}

function mayEditChannel(scene: Scene, fields: string[], makesPrivate: boolean): Verdict {
  const { actor, channel } = scene;
  if (fields.every((field) => field === 'topic' || field === 'purpose')) {
    return actor.pubkey in channel.members ? mayWrite(scene) : new Refusal('restricted', NOT_A_CHANNEL_MEMBER);
  }
  if (fields.includes('autonomy_cap') && actor.type !== 'person')
    return notAuthorized("Only a person sets a room's cap. Ask your owner.");
  if (fields.includes('auto_join')) {
    if (actor.type !== 'person' || actor.role === 'member') return notAuthorized("Ask the workspace's owner.");
    if (fields.length === 1) return null;
  }
  if (!manages(scene)) return notAuthorized(`Ask an owner or admin of #${channel.name}.`);
  return makesPrivate && actor.type === 'agent' && !(actor.owner in channel.members) ? ownerMissing() : null;
}

/** The scene is the channel in which the huddle is held. Whoever joins must be able to write in both. */
function judgeHuddle(scene: Scene, { type, huddle }: Extract<ChannelAct, { huddle: string }>): Verdict {
  const stream = scene.directory.huddle(huddle);
  if (stream?.huddle.parent !== scene.channel.id) return huddleOver();
  if (type === 'joinHuddle') return mayWrite(scene) ?? mayWrite({ ...scene, channel: stream });
  const allowed = stream.creator === scene.actor.pubkey || manages(scene);
  return allowed ? null : notAuthorized("Only its starter and the channel's owners and admins can end a huddle.");
}

/** The same words as for a message that does not exist. */
export const notYours = (verb: 'edit' | 'delete' | 'moderate'): Refusal =>
  verb === 'edit'
    ? new Refusal('invalid', 'edit target not found or not editable by you')
    : new Refusal('invalid', 'deletion target not found or not deletable by you');

const fixedDm = (): Refusal =>
  new Refusal('invalid', "a DM's members cannot change", 'Open another DM with everyone in it.');
const notADm = (): Refusal => new Refusal('invalid', 'that channel is not a DM');

function byType(scene: Scene, act: ChannelAct): Verdict {
  const { actor, channel } = scene;
  const isDm = channel.type === 'dm';
  switch (act.type) {
    case 'post':
      return mayWrite(scene);
    case 'amend': {
      const allowed =
        act.author === actor.pubkey || isOwnAgent(scene, act.author) || (act.verb === 'moderate' && manages(scene));
      if (!allowed) return notYours(act.verb);
      return act.verb === 'edit' ? mayWrite(scene) : null;
    }
    case 'addMember':
      if (isDm) return actor.type === 'agent' ? dmRule() : fixedDm();
      return mayAdd(scene, act.invitee);
    case 'removeMember':
      return isDm ? fixedDm() : mayRemove(scene, act.target);
    case 'editChannel':
      return mayEditChannel(scene, act.fields, act.makesPrivate);
    case 'deleteChannel':
      // That would take its history from the agent's owner.
      if (channel.private && actor.type === 'agent') return ownerMissing();
      return owns(scene) ? null : notAuthorized(`Only an owner of #${channel.name} can delete it.`);
    case 'join':
      return null;
    case 'widenDm':
      if (!isDm) return notADm();
      return breaksDmRule(actor, [...Object.keys(channel.members), ...act.added]) ? dmRule() : null;
    case 'hideDm':
      return isDm ? null : notADm();
    case 'saveWorkflow':
      return mayWrite(scene) ?? maySaveWorkflow(scene.directory, actor.pubkey, act);
    case 'runWorkflow':
      return mayWrite(scene) ?? mayRunWorkflow(scene.directory, actor.pubkey, act.author);
    case 'joinHuddle':
    case 'endHuddle':
      return judgeHuddle(scene, act);
  }
}

export function judgeInChannel(directory: Directory, actor: Member, act: ChannelAct): Verdict {
  const channel = directory.channel(act.channel);
  if (!channel || (channel.private && !(actor.pubkey in channel.members))) {
    // A private channel and an unknown one look the same, except to someone who knocks.
    const text = act.type !== 'join' ? NOT_A_CHANNEL_MEMBER : channel ? 'channel is private' : undefined;
    return text
      ? new Refusal('restricted', text, 'Ask a member to add you.')
      : new Refusal('invalid', 'channel not found');
  }
  if (channel.type === 'dm' && breaksDmRule(actor, Object.keys(channel.members))) return dmRule();
  // Text there would escape the rules of the huddle's channel. Any event can carry some, and an agent's owner may not
  // be in a stream that the relay made, so that one takes no write at all.
  const changesMembers = act.type === 'addMember' || act.type === 'removeMember';
  if (channel.huddle && (channel.huddle.isAudioOnly || !changesMembers))
    return new Refusal('invalid', "a huddle's stream carries only audio", 'Write in its channel.');
  const reopens = act.type === 'editChannel' && act.fields.includes('archived');
  if (channel.archived && !reopens && act.type !== 'deleteChannel')
    return new Refusal('invalid', 'channel is archived');
  return byType({ directory, actor, channel }, act);
}
