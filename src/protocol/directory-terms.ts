// The terms by which the directory finds its records. What has ended has few, so that it slows no look-up.
import type { Channel } from './channels.ts';
import { markRemoved } from './display-names.ts';
import { hasLeft, type Identity, isChat } from './identities.ts';

export type IdentityTerm =
  | 'person'
  | 'agent'
  | 'endedChat'
  | `${'handle' | 'endedHandle' | 'everCalled'}:${string}`
  | `${'agentOf' | 'chatOf' | 'hostOf' | 'tokenOf' | 'onHost'}:${string}`
  | 'hasKeyChanges';

function termsUntilRemoved(identity: Identity): IdentityTerm[] {
  if (identity.type === 'person') return ['person', `handle:${identity.name}`];
  if (identity.type !== 'agent') return [`${identity.type}Of:${identity.owner}`];
  if (hasLeft(identity)) return ['endedChat', `endedHandle:${identity.name}`];
  return [
    'agent',
    `handle:${identity.name}`,
    `${isChat(identity) ? 'chat' : 'agent'}Of:${identity.owner}`,
    ...identity.hosts.map((host) => `onHost:${host}` as const),
  ];
}

export function identityTerms(identity: Identity): IdentityTerm[] {
  const terms = identity.removed ? [] : termsUntilRemoved(identity);
  if (identity.type === 'person' || identity.type === 'agent') terms.push(`everCalled:${markRemoved(identity.name)}`);
  if (identity.type === 'person' && identity.keyChanges) terms.push('hasKeyChanges');
  return terms;
}

export type ChannelTerm =
  | 'live'
  | 'open'
  | 'autoJoin'
  | 'huddle'
  | `${'name' | 'member' | 'creator' | 'dm' | 'dmMember' | 'dmCreator' | 'hiddenBy'}:${string}`;

export const dmTerm = (pubkeys: string[]): ChannelTerm => `dm:${[...new Set(pubkeys)].sort().join()}`;

export function channelTerms(channel: Channel): ChannelTerm[] {
  if (channel.deleted) return [];
  const [members, isDm] = [Object.keys(channel.members), channel.type === 'dm'];
  const terms: ChannelTerm[] = ['live', isDm ? dmTerm(members) : `name:${channel.name.toLowerCase()}`];
  for (const member of members) terms.push(`${isDm ? 'dmMember' : 'member'}:${member}`);
  for (const member of channel.hiddenBy) terms.push(`hiddenBy:${member}`);
  if (!channel.private) terms.push('open');
  if (channel.huddle) terms.push('huddle');
  if (channel.autoJoin && !channel.archived) terms.push('autoJoin');
  if (!channel.archived) terms.push(`${isDm ? 'dmCreator' : 'creator'}:${channel.creator}`);
  return terms;
}
