import type { Action } from '../protocol/control.ts';
import type { ChannelRole, RelayRole } from '../protocol/shapes.ts';

export interface Invitee {
  pubkey: string;
  role: ChannelRole;
}

/** A write in a channel that exists. */
export type ChannelAct = { channel: string } & (
  | { type: 'post' }
  | { type: 'amend'; verb: 'edit' | 'delete' | 'moderate'; author: string }
  | { type: 'addMember'; invitee: Invitee }
  | { type: 'removeMember'; target: string }
  | { type: 'editChannel'; fields: string[]; makesPrivate: boolean }
  | { type: 'deleteChannel' }
  | { type: 'join' }
  | { type: 'widenDm'; added: string[] }
  | { type: 'hideDm' }
  /** `channel` is the one in which the huddle is held. */
  | { type: 'joinHuddle' | 'endHuddle'; huddle: string }
);

export type Steering = 'retry' | 'cancel' | 'resume' | 'ack';

/** As much of a delivery as says who may steer it. */
export interface Steered {
  from: string;
  to: string;
  chain: { origin: string };
}

export type WorkspaceAct =
  /** Anything that concerns the author alone: a profile, presence, read state. */
  | { type: 'publish' }
  | { type: 'createChannel'; private: boolean; invitees: Invitee[] }
  | { type: 'openDm'; others: string[] }
  | { type: 'link'; for: 'invite' | 'signIn' | 'pair' }
  | { type: 'addPerson'; role: RelayRole }
  | { type: 'removePerson'; target: string }
  | { type: 'setRole'; target: string }
  | { type: 'leaveRelay' }
  | { type: 'archive'; target: string }
  | { type: 'addAgent'; agent: string; owner: string }
  | { type: 'removeAgent'; agent: string }
  | { type: 'removeHost'; owner: string }
  | { type: 'command'; target: string; action: Action | 'rotate' }
  /** Private traffic between an agent and its owner, or an owner's word about their agents. */
  | { type: 'confide'; others: string[] }
  | { type: 'steer'; verb: Steering; delivery: Steered }
  | { type: 'notify'; reachesPrivate: boolean }
  /** Taking or freeing a lease on files. */
  | { type: 'lease'; holder: string }
  | { type: 'heartbeat' };

/** What a write does, whichever route it came by. The gate judges acts, never events. */
export type Act = ChannelAct | WorkspaceAct;
