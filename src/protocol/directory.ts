import type { AuthTag } from './attestation.ts';
import type { ChannelRole, RelayRole, RespondTo } from './shapes.ts';
import { SOLO_LABEL } from './templates.ts';

export type AddPolicy = 'anyone' | 'owner_only' | 'nobody';

interface Named {
  pubkey: string;
  name: string;
  /** False while the handle is a stand-in, which the key's first profile replaces. */
  named: boolean;
  /** A removed key is remembered, so that old messages keep their author and an agent keeps its first owner. */
  removed: boolean;
  archived: boolean;
  addPolicy: AddPolicy;
}

export interface Person extends Named {
  type: 'person';
  role: RelayRole;
}

export interface Agent extends Named {
  type: 'agent';
  owner: string;
  authTag: AuthTag;
  /** The hosts that it is placed on. An outside agent has none. */
  hosts: string[];
  respondTo: RespondTo;
  parallel: number;
  stopped: boolean;
}

export interface Host {
  type: 'host';
  pubkey: string;
  owner: string;
  name: string;
}

export type Member = Person | Agent;
export type Identity = Member | Host;

export interface Channel {
  id: string;
  name: string;
  type: 'stream' | 'forum' | 'workflow' | 'dm';
  private: boolean;
  unlisted: boolean;
  /** Whether newcomers and added agents join it. */
  autoJoin: boolean;
  archived: boolean;
  deleted: boolean;
  labels: string[];
  joinRole: 'member' | 'guest';
  creator: string;
  createdAt: number;
  about: string | null;
  topic: string | null;
  purpose: string | null;
  ttl: number | null;
  members: Record<string, ChannelRole>;
  /** The members who have put this DM out of sight. */
  hiddenBy: string[];
}

export const isSolo = (channel: Channel): boolean => channel.private && channel.labels.includes(SOLO_LABEL);

export const ownerOf = (member: Member): string | null => (member.type === 'agent' ? member.owner : null);

/** Who and what is in a workspace, at one moment. It never changes: a change gives a new directory. */
export class Directory {
  readonly identities: ReadonlyMap<string, Identity>;
  readonly channels: ReadonlyMap<string, Channel>;
  #handles: Map<string, Member> | undefined;

  constructor(
    identities: ReadonlyMap<string, Identity> = new Map(),
    channels: ReadonlyMap<string, Channel> = new Map(),
  ) {
    this.identities = identities;
    this.channels = channels;
  }

  withIdentity(identity: Identity): Directory {
    return new Directory(new Map(this.identities).set(identity.pubkey, identity), this.channels);
  }

  withChannel(channel: Channel): Directory {
    return new Directory(this.identities, new Map(this.channels).set(channel.id, channel));
  }

  /** The identity of a key that is let in. Agents and hosts are let in only while their owner is. */
  admitted(pubkey: string): Identity | undefined {
    const identity = this.identities.get(pubkey);
    if (!identity || (identity.type !== 'host' && identity.removed)) return undefined;
    if (identity.type === 'person') return identity;
    const owner = this.identities.get(identity.owner);
    return owner?.type === 'person' && !owner.removed ? identity : undefined;
  }

  member(pubkey: string): Member | undefined {
    const identity = this.admitted(pubkey);
    return identity?.type === 'host' ? undefined : identity;
  }

  agent(pubkey: string): Agent | undefined {
    const identity = this.admitted(pubkey);
    return identity?.type === 'agent' ? identity : undefined;
  }

  members(): Member[] {
    return [...this.identities.keys()].flatMap((pubkey) => this.member(pubkey) ?? []);
  }

  agents(): Agent[] {
    return this.members().filter((member) => member.type === 'agent');
  }

  /** The handles in use. */
  get handles(): ReadonlyMap<string, Member> {
    this.#handles ??= new Map(this.members().map((member) => [member.name, member]));
    return this.#handles;
  }

  nameOf(pubkey: string): string {
    return this.identities.get(pubkey)?.name ?? pubkey.slice(0, 8);
  }

  channel(id: string): Channel | undefined {
    const channel = this.channels.get(id);
    return channel?.deleted ? undefined : channel;
  }

  liveChannels(): Channel[] {
    return [...this.channels.values()].filter((channel) => !channel.deleted);
  }
}
