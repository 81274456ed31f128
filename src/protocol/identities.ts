// The directory's records of people, agents and hosts.
import type { AuthTag } from './attestation.ts';
import type { KeyChange, SealedKey } from './key-history.ts';
import type { Confinement, RelayRole, RespondTo } from './shapes.ts';
import type { Autonomy, Harness } from './terminal-chats.ts';
import type { Token } from './tokens.ts';

export type AddPolicy = 'anyone' | 'owner_only' | 'nobody';

interface Named {
  pubkey: string;
  name: string;
  /** False while the handle is a placeholder, which the key's first profile replaces. */
  named: boolean;
  /** A removed key is remembered, so that old messages keep their author and an agent keeps its first owner. */
  removed: boolean;
  archived: boolean;
  addPolicy: AddPolicy;
}

/** `pubkey` is the person's first key, which identifies their account in every record even after it is replaced. */
export interface Person extends Named {
  type: 'person';
  role: RelayRole;
  /** The length of the log when they last joined or were removed. Not set if that was before migration 0006. */
  seq?: number;
  keyChanges?: KeyChange[];
  sealedKeys?: SealedKey[];
}

export interface Agent extends Named {
  type: 'agent';
  owner: string;
  authTag: AuthTag;
  /** The keys that attested it before, of those that came by a reset or after one. */
  earlierAttesters?: string[];
  /** The hosts that the agent is placed on. An outside agent has none. */
  hosts: string[];
  /** By host, as each last reported it. An older host reports none. */
  confinement?: Record<string, Confinement | undefined>;
  respondTo: RespondTo;
  parallel: number;
  stopped: boolean;
  chat?: Chat['chat'];
}

/** A terminal chat: a session that a person opened in a coding harness, and that has joined as an agent. */
export interface Chat extends Agent {
  chat: {
    session: string;
    /** Null if it joined by hand. */
    harness: Harness | null;
    repo: string;
    /** The level that the chat asked for, before any room's cap. */
    autonomy: Autonomy;
    /** Set once the chat has ended. It rejoins `channels` if it is resumed. */
    left: { at: number; channels: string[] } | null;
    /** The chat that this chat was merged into. */
    mergedInto?: string;
  };
}

export interface Host {
  type: 'host';
  pubkey: string;
  owner: string;
  name: string;
  /** An unpaired key is remembered, so that it can never be used again. */
  removed?: boolean;
  /** Set if it is unpaired only because its owner was removed, and has joined again. */
  ownerRejoined?: boolean;
  /**
   * The key of its owner's that it was paired under or last confirmed, if that is not their first. It follows signed
   * changes from there. Null if it has refused to, as after a restore that lost a change.
   */
  ownerKey?: string | null;
  /** What `ownerKey` was before, oldest first. */
  earlierOwnerKeys?: string[];
  /** Set, with `removed`, if the host lives on under this newer key. */
  replacedBy?: string;
  /** The key that the host had before this one. */
  replaces?: string;
}

export type Member = Person | Agent;
export type Identity = Member | Host | Token;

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
