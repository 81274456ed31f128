import { type Channel, type HuddleStream, isHuddle } from './channels.ts';
import { type ChannelTerm, channelTerms, dmTerm, type IdentityTerm, identityTerms } from './directory-terms.ts';
import { isMarkedRemoved, markRemoved } from './display-names.ts';
import { FilteredMap } from './filtered-map.ts';
import { type Agent, type Host, type Identity, leftAt, type Member, type Person } from './identities.ts';
import { IndexedTable } from './indexed-table.ts';
import { type AccountKeys, firstKeys, type KeyHistory } from './key-history.ts';
import { indexKeys, type KeyIndex } from './key-index.ts';
import { type Token, tokenLabel } from './tokens.ts';

export * from './channels.ts';
export * from './identities.ts';

export interface DirectoryChanges {
  identities: Identity[];
  channels: Channel[];
}

const lastSeen = (member: Member): number => leftAt(member) ?? Number.MAX_SAFE_INTEGER;
const byLastSeen = (a: Member, b: Member): number => lastSeen(a) - lastSeen(b);

/**
 * An immutable snapshot of a workspace's identities and channels. A change creates a new directory, which shares the
 * rest with the old one. Records are never dropped, so frequent work must use a look-up and not walk them all.
 */
export class Directory {
  #identities: IndexedTable<Identity, IdentityTerm>;
  #channels: IndexedTable<Channel, ChannelTerm>;
  /** Set in a directory that hides some channels. */
  #isVisible: ((channel: Channel) => boolean) | undefined;
  /** What is derived from the identities, on first use. */
  #cache: { handles?: string[]; members?: Member[]; agents?: Agent[]; keys?: KeyIndex } = {};

  constructor(
    identities: ReadonlyMap<string, Identity> = new Map(),
    channels: ReadonlyMap<string, Channel> = new Map(),
  ) {
    this.#identities = new IndexedTable(identities, identityTerms);
    this.#channels = new IndexedTable(channels, channelTerms);
  }

  get identities(): ReadonlyMap<string, Identity> {
    return this.#identities.rows;
  }

  get channels(): ReadonlyMap<string, Channel> {
    return this.#isVisible ? new FilteredMap(this.#channels.rows, this.#isVisible) : this.#channels.rows;
  }

  withIdentity(identity: Identity): Directory {
    const directory = this.#withTables(this.#identities.with(identity.pubkey, identity), this.#channels);
    directory.#cache = identity.type === 'person' ? {} : { keys: this.#cache.keys };
    return directory;
  }

  withChannel(channel: Channel): Directory {
    return this.#withTables(this.#identities, this.#channels.with(channel.id, channel));
  }

  /** Hides the other channels from every look-up. Nothing is copied, so it costs the same however many there are. */
  withOnlyChannels(isVisible: (channel: Channel) => boolean): Directory {
    const directory = this.#withTables(this.#identities, this.#channels);
    directory.#isVisible = (channel) => this.channels.has(channel.id) && isVisible(channel);
    return directory;
  }

  withOnlyIdentities(identities: Identity[]): Directory {
    const rows = new Map(identities.map((identity) => [identity.pubkey, identity]));
    const directory = this.#withTables(new IndexedTable(rows, identityTerms), this.#channels);
    directory.#cache = {};
    return directory;
  }

  withChanges({ identities, channels }: DirectoryChanges): Directory {
    const changed = identities.reduce<Directory>((directory, identity) => directory.withIdentity(identity), this);
    return channels.reduce((directory, channel) => directory.withChannel(channel), changed);
  }

  /** The records that are new or replaced. If this directory was derived from `before`, no others are read. */
  changesSince(before: Directory): DirectoryChanges {
    return {
      identities: this.#identities.rows.changedSince(before.#identities.rows).map(([, identity]) => identity),
      channels: this.#channels.rows.changedSince(before.#channels.rows).map(([, channel]) => channel),
    };
  }

  #withTables(
    identities: IndexedTable<Identity, IdentityTerm>,
    channels: IndexedTable<Channel, ChannelTerm>,
  ): Directory {
    const directory = new Directory(identities.rows, channels.rows);
    directory.#identities = identities;
    directory.#channels = channels;
    directory.#isVisible = this.#isVisible;
    directory.#cache = this.#cache;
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
    this.#cache.keys ??= indexKeys(this.#identities.find('hasKeyChanges'));
    return this.#cache.keys;
  }

  member(pubkey: string): Member | undefined {
    const identity = this.admitted(pubkey);
    return identity?.type === 'host' ? undefined : identity;
  }

  agent(pubkey: string): Agent | undefined {
    const identity = this.admitted(pubkey);
    return identity?.type === 'agent' ? identity : undefined;
  }

  /** The members that have any of the terms, oldest first. */
  findMembers(...terms: IdentityTerm[]): Member[] {
    return this.#identities.find(...terms).flatMap(({ pubkey }) => this.member(pubkey) ?? []);
  }

  /** Like `findMembers`. Without a term, the agents and the chats that have not ended. */
  findAgents(term: IdentityTerm = 'agent', ...others: IdentityTerm[]): Agent[] {
    return this.findMembers(term, ...others).filter((member) => member.type === 'agent');
  }

  /** Includes the chats that have ended and can still be resumed. */
  members(): readonly Member[] {
    this.#cache.members ??= this.findMembers('person', 'agent', 'endedChat');
    return this.#cache.members;
  }

  agents(): readonly Agent[] {
    this.#cache.agents ??= this.findAgents('agent', 'endedChat');
    return this.#cache.agents;
  }

  /** Undefined only until the workspace has been created. */
  workspaceOwner(): Person | undefined {
    return this.findMembers('person').find((it): it is Person => it.type === 'person' && it.role === 'owner');
  }

  /** A person's agents, and their chats that have not ended. */
  agentsOf(owner: string): Agent[] {
    return this.findAgents(`agentOf:${owner}`, `chatOf:${owner}`);
  }

  hostsOf(owner: string): Host[] {
    return this.#identities.find(`hostOf:${owner}`).filter((it) => it.type === 'host');
  }

  /** It may be revoked or expired. */
  token(pubkey: string): Token | undefined {
    const identity = this.identities.get(pubkey);
    return identity?.type === 'token' ? identity : undefined;
  }

  /** A person's tokens that are not revoked, expired ones included. */
  tokensOf(owner: string): Token[] {
    return this.#identities.find(`tokenOf:${owner}`).filter((it) => it.type === 'token');
  }

  /** The member with this handle. A chat that has left keeps its handle until someone else takes it. */
  memberCalled(handle: string): Member | undefined {
    return (
      this.findMembers(`handle:${handle}`).at(-1) ?? this.findMembers(`endedHandle:${handle}`).sort(byLastSeen).at(-1)
    );
  }

  /** The handles of the members who are present, for suggestions. */
  get handles(): readonly string[] {
    this.#cache.handles ??= this.findMembers('person', 'agent').map(({ name }) => name);
    return this.#cache.handles;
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
    const marked = isMarkedRemoved(name) ? name : markRemoved(name);
    return this.#identities.find(`everCalled:${marked}`).find(({ pubkey }) => this.wasRemoved(pubkey));
  }

  channel(id: string): Channel | undefined {
    const channel = this.channels.get(id);
    return channel?.deleted ? undefined : channel;
  }

  /** There is one DM for each set of members. */
  dm(pubkeys: string[]): Channel | undefined {
    return this.findChannels(dmTerm(pubkeys))[0];
  }

  huddle(id: string): HuddleStream | undefined {
    const channel = this.channel(id);
    return channel && isHuddle(channel) ? channel : undefined;
  }

  huddles(): HuddleStream[] {
    return this.findChannels('huddle').filter(isHuddle);
  }

  liveChannels(): Channel[] {
    return this.findChannels('live');
  }

  /** The channels that have any of the terms, oldest first. A deleted channel has none. */
  findChannels(...terms: ChannelTerm[]): Channel[] {
    const found = this.#channels.find(...terms);
    return this.#isVisible ? found.filter(this.#isVisible) : found;
  }

  countChannels(term: ChannelTerm): number {
    return this.#isVisible ? this.findChannels(term).length : this.#channels.count(term);
  }
}
