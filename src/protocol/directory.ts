import { markRemoved } from './display-names.ts';
import type { Agent, Chat, Host, Identity, Member, Person } from './identities.ts';
import { type AccountKeys, firstKeys, type KeyHistory } from './key-history.ts';
import { indexKeys, type KeyIndex } from './key-index.ts';
import type { ChannelRole, Confinement } from './shapes.ts';
import { SOLO_LABEL } from './templates.ts';
import type { Autonomy } from './terminal-chats.ts';
import { type Token, tokenLabel } from './tokens.ts';

export type { AddPolicy, Agent, Chat, Host, Identity, Member, Person } from './identities.ts';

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
  /** The members who have hidden this DM. */
  hiddenBy: string[];
  /** The highest autonomy level for chats in this room. */
  cap?: Autonomy;
  huddle?: HuddleStream['huddle'];
  /** The token whose asks this Solo chat holds. */
  token?: string;
}

/** The private channel that represents a huddle while the huddle lasts. */
export interface HuddleStream extends Channel {
  huddle: {
    /** The channel or DM in which the huddle is held. */
    parent: string;
    /** The relay created this stream for the huddle, so it has no text to show or to keep. */
    isAudioOnly: boolean;
    startedAt: number;
    /** The current participants, each with the id of their seat. */
    seats: Record<string, string>;
    /** The relay node and the protocol version of the first participant to join. */
    servedBy: { node: string; version: number } | null;
  };
}

const isHuddle = (channel: Channel): channel is HuddleStream => channel.huddle !== undefined;

export const isSolo = (channel: Channel): boolean => channel.private && channel.labels.includes(SOLO_LABEL);

export const isChat = (identity: Identity | undefined): identity is Chat =>
  identity?.type === 'agent' && identity.chat !== undefined;

/** When a chat ended. Undefined for one that is present, and for everyone else. */
export const leftAt = (identity: Identity): number | undefined =>
  isChat(identity) ? identity.chat.left?.at : undefined;

export const hasLeft = (identity: Identity): boolean => leftAt(identity) !== undefined;

export const ownerOf = (member: Member): string | null => (member.type === 'agent' ? member.owner : null);

/** One for each of the agent's hosts. */
export const confinementsOf = ({ hosts, confinement }: Agent): Confinement[] =>
  hosts.map((host) => confinement?.[host] ?? 'unsandboxed');

/** An immutable snapshot of a workspace's identities and channels. A change creates a new directory. */
export class Directory {
  readonly identities: ReadonlyMap<string, Identity>;
  readonly channels: ReadonlyMap<string, Channel>;
  #handles: Map<string, Member> | undefined;
  #members: Member[] | undefined;
  #agents: Agent[] | undefined;
  #keyIndex: KeyIndex | undefined;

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
    return this.withChannels(new Map(this.channels).set(channel.id, channel));
  }

  withChannels(channels: ReadonlyMap<string, Channel>): Directory {
    const directory = new Directory(this.identities, channels);
    directory.#keyIndex = this.#keyIndex;
    return directory;
  }

  /**
   * The identity of a key that is admitted to the workspace. Agents and hosts are admitted only while their owner is.
   */
  admitted(pubkey: string): Member | Host | undefined {
    const identity = this.identities.get(pubkey);
    if (!identity || identity.removed || identity.type === 'token') return undefined;
    if (identity.type === 'person') return identity;
    const owner = this.identities.get(identity.owner);
    return owner?.type === 'person' && !owner.removed ? identity : undefined;
  }

  /** The account that a key belongs or belonged to. Any key but a person's is returned as it is. */
  accountOf(key: string): string {
    return this.#keys.accounts.get(key) ?? key;
  }

  /** It may have stopped working. */
  isRecoveryKey(key: string): boolean {
    return this.#keys.recoveryAccounts.has(key);
  }

  /** Like `accountOf`, but for a recovery key too. */
  holderOf(key: string): string {
    return this.#keys.recoveryAccounts.get(key) ?? this.accountOf(key);
  }

  keysOf(account: string): AccountKeys {
    return this.#keys.keys.get(account) ?? firstKeys(account);
  }

  historyOf(workspace: string, account: string): KeyHistory {
    const person = this.identities.get(account);
    return { workspace, account, changes: (person?.type === 'person' && person.keyChanges) || [] };
  }

  /** The key that an account signs with now. This is the key that clients are shown. */
  currentKey(key: string): string {
    return this.#keys.keys.get(this.accountOf(key))?.current ?? key;
  }

  isKnownKey(key: string): boolean {
    return this.identities.has(this.holderOf(key));
  }

  get #keys(): KeyIndex {
    this.#keyIndex ??= indexKeys(this.identities.values());
    return this.#keyIndex;
  }

  member(pubkey: string): Member | undefined {
    const identity = this.admitted(pubkey);
    return identity?.type === 'host' ? undefined : identity;
  }

  agent(pubkey: string): Agent | undefined {
    const identity = this.admitted(pubkey);
    return identity?.type === 'agent' ? identity : undefined;
  }

  members(): readonly Member[] {
    this.#members ??= [...this.identities.keys()].flatMap((pubkey) => this.member(pubkey) ?? []);
    return this.#members;
  }

  agents(): readonly Agent[] {
    this.#agents ??= this.members().filter((member) => member.type === 'agent');
    return this.#agents;
  }

  /** Undefined only until the workspace has been created. */
  workspaceOwner(): Person | undefined {
    return this.members().find((it): it is Person => it.type === 'person' && it.role === 'owner');
  }

  hostsOf(owner: string): Host[] {
    return [...this.identities.values()].filter(
      (it): it is Host => it.type === 'host' && it.owner === owner && !it.removed,
    );
  }

  /** It may be revoked or expired. */
  token(pubkey: string): Token | undefined {
    const identity = this.identities.get(pubkey);
    return identity?.type === 'token' ? identity : undefined;
  }

  /** A person's tokens that are not revoked, expired ones included. */
  tokensOf(owner: string): Token[] {
    return [...this.identities.values()].filter(
      (it): it is Token => it.type === 'token' && it.owner === owner && !it.removed,
    );
  }

  /** The handles in use. A chat that has left keeps its handle until someone else takes it. */
  get handles(): ReadonlyMap<string, Member> {
    const lastSeen = (member: Member): number => leftAt(member) ?? Number.MAX_SAFE_INTEGER;
    this.#handles ??= new Map(
      this.members()
        .toSorted((a, b) => lastSeen(a) - lastSeen(b))
        .map((member) => [member.name, member]),
    );
    return this.#handles;
  }

  nameOf(pubkey: string): string {
    const token = this.token(pubkey);
    if (token) return tokenLabel(this.nameOf(token.owner), token.name);
    return this.identities.get(this.accountOf(pubkey))?.name ?? pubkey.slice(0, 8);
  }

  /** Whether the key is a former member's. An agent or a token also counts while its owner is removed. */
  wasRemoved(pubkey: string): boolean {
    const account = this.token(pubkey)?.owner ?? this.accountOf(pubkey);
    const type = this.identities.get(account)?.type;
    return (type === 'person' || type === 'agent') && !this.admitted(account);
  }

  /** The name to show to a person or a model. */
  displayNameOf(pubkey: string): string {
    return this.wasRemoved(pubkey) ? markRemoved(this.nameOf(pubkey)) : this.nameOf(pubkey);
  }

  /** The former member who is called this, with or without the mark. */
  removedMember(name: string): Identity | undefined {
    return [...this.identities.values()].find(
      (it) => it.type !== 'token' && (it.name === name || markRemoved(it.name) === name) && this.wasRemoved(it.pubkey),
    );
  }

  channel(id: string): Channel | undefined {
    const channel = this.channels.get(id);
    return channel?.deleted ? undefined : channel;
  }

  /** There is one DM for each set of members. */
  dm(pubkeys: string[]): Channel | undefined {
    const size = new Set(pubkeys).size;
    return this.liveChannels().find(
      ({ type, members }) =>
        type === 'dm' && Object.keys(members).length === size && pubkeys.every((pubkey) => pubkey in members),
    );
  }

  huddle(id: string): HuddleStream | undefined {
    const channel = this.channel(id);
    return channel && isHuddle(channel) ? channel : undefined;
  }

  huddles(): HuddleStream[] {
    return this.liveChannels().filter(isHuddle);
  }

  liveChannels(): Channel[] {
    return [...this.channels.values()].filter((channel) => !channel.deleted);
  }
}
