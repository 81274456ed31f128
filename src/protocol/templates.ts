// Builders for the events that clients send, in the formats of Buzz.
import type { AuthTag } from './attestation.ts';
import type { Tag, Template } from './event.ts';
import { Kind } from './kinds.ts';
import type { ChannelRole, RelayRole } from './shapes.ts';

export const SOLO_LABEL = 'buzz.solo';

const tagsOnly = (kind: number, ...tags: Tag[]): Template => ({ kind, tags, content: '' });
const pTags = (pubkeys: string[]): Tag[] => pubkeys.map((pubkey) => ['p', pubkey]);

export const profile = (name: string, authTag?: AuthTag): Template => ({
  kind: Kind.profile,
  tags: authTag ? [authTag] : [],
  content: JSON.stringify({ name, display_name: name }),
});

/** `tags` come from the `draft` operation, and from `encodeMessageTags`. */
export const message = (text: string, tags: Tag[]): Template => ({ kind: Kind.message, tags, content: text });

export const edit = (channel: string, target: string, text: string, mentioned: string[]): Template => ({
  kind: Kind.edit,
  tags: [['h', channel], ['e', target], ...pTags(mentioned)],
  content: text,
});

export const deletion = (channel: string, target: string): Template =>
  tagsOnly(Kind.deletion, ['h', channel], ['e', target]);

export const reaction = (target: string, emoji: string): Template => ({
  kind: Kind.reaction,
  tags: [['e', target]],
  content: emoji,
});

export interface NewChannel {
  /** A lowercase UUID that the creator picks. */
  id: string;
  name: string;
  private?: boolean;
  /** A Solo chat is always private. */
  solo?: boolean;
  members?: string[];
}

export const createChannel = (channel: NewChannel): Template =>
  tagsOnly(
    Kind.createChannel,
    ['h', channel.id],
    ['name', channel.name],
    ['visibility', channel.private || channel.solo ? 'private' : 'open'],
    ['channel_type', 'stream'],
    ...(channel.solo ? [['t', SOLO_LABEL]] : []),
    ...pTags([...new Set(channel.members)]),
  );

export const editChannel = (channel: string, changes: Record<string, string>): Template =>
  tagsOnly(Kind.editChannel, ['h', channel], ...Object.entries(changes));

export const addToChannel = (channel: string, pubkey: string, role?: ChannelRole): Template =>
  tagsOnly(Kind.addToChannel, ['h', channel], role ? ['p', pubkey, role] : ['p', pubkey]);

export const removeFromChannel = (channel: string, pubkey: string): Template =>
  tagsOnly(Kind.removeFromChannel, ['h', channel], ['p', pubkey]);

export const joinChannel = (channel: string): Template => tagsOnly(Kind.joinChannel, ['h', channel]);

export const leaveChannel = (channel: string): Template => tagsOnly(Kind.leaveChannel, ['h', channel]);

export const openDm = (others: string[]): Template => tagsOnly(Kind.openDm, ...pTags(others));

export const removeFromRelay = (pubkey: string): Template => tagsOnly(Kind.removeFromRelay, ['p', pubkey]);

export const setRelayRole = (pubkey: string, role: RelayRole): Template =>
  tagsOnly(Kind.setRelayRole, ['p', pubkey], ['role', role]);

export const setArchived = (pubkey: string, archived: boolean): Template =>
  tagsOnly(archived ? Kind.archiveIdentity : Kind.unarchiveIdentity, ['-'], ['p', pubkey]);
