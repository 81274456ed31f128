import type { Action } from '../protocol/control.ts';
import type { Steering } from '../protocol/delivery.ts';
import type { ExternalSource } from '../protocol/external.ts';
import type { ChannelRole, RelayRole } from '../protocol/shapes.ts';
import type { AskingDelivery } from './questions.ts';

export interface Invitee {
  pubkey: string;
  role: ChannelRole;
}

/** A write in a channel that exists. */
export type ChannelAct = { channel: string } & (
  | { type: 'post' }
  /** For a deletion, `kind` is that of the deleted event. */
  | { type: 'amend'; verb: 'edit' | 'delete' | 'moderate'; author: string; kind?: number }
  | { type: 'addMember'; invitee: Invitee }
  | { type: 'removeMember'; target: string }
  | { type: 'editChannel'; fields: string[]; makesPrivate: boolean }
  | { type: 'deleteChannel' }
  | { type: 'join' }
  | { type: 'widenDm'; added: string[] }
  | { type: 'hideDm' }
  /** `author` wrote the version being replaced. `workingFor` lists everyone whose work the actor is doing. */
  | { type: 'saveWorkflow'; author: string | undefined; workingFor: string[] }
  | { type: 'runWorkflow'; author: string }
  /** `channel` is the one in which the huddle is held. */
  | { type: 'joinHuddle' | 'endHuddle'; huddle: string }
);

/** The fields of a delivery that determine who may steer it. */
export interface SteeredDelivery {
  from: string;
  to: string;
  chain: { origin: string; external?: ExternalSource };
}

export type WorkspaceAct =
  /** Sending an event of any kind. The kind's handler then names a second act, for what the event does. */
  | { type: 'sendEvent' }
  /** Publishing an event that is in no channel and concerns only its author, such as a profile. */
  | { type: 'publishOutsideChannel' }
  /** Deleting an event that is in no channel. */
  | { type: 'deleteEvent'; author: string; kind?: number }
  | { type: 'upload' }
  | { type: 'markRead' }
  | { type: 'finishTurn'; host: string }
  | { type: 'reportSteps'; host: string }
  /** Removing a declined ask from the needs list of the agent's owner. */
  | { type: 'dismiss'; agent: string }
  | { type: 'createChannel'; private: boolean; invitees: Invitee[] }
  | { type: 'openDm'; others: string[] }
  | { type: 'link'; for: 'invite' | 'signIn' | 'pair' }
  | { type: 'resetKey'; target: string }
  | { type: 'revokeInvite' }
  | { type: 'createToken'; agents: string[] }
  | { type: 'revokeToken'; owner: string }
  | { type: 'addPerson'; role: RelayRole }
  | { type: 'removePerson'; target: string }
  | { type: 'setRole'; target: string }
  | { type: 'leaveRelay' }
  | { type: 'archive'; target: string }
  | { type: 'addAgent'; agent: string; owner: string }
  | { type: 'removeAgent'; agent: string }
  | { type: 'removeHost'; owner: string }
  | { type: 'replaceHostKey'; owner: string }
  | { type: 'replaceWebhookSecret'; author: string }
  | { type: 'replaceAllWebhookSecrets' }
  | { type: 'setRetention' }
  | { type: 'command'; target: string; action: Action | 'rotate' }
  | { type: 'answerQuestion'; delivery: AskingDelivery }
  /** A private event between an agent and its owner, or an owner's report about their own agents. */
  | { type: 'ownerPrivate' | 'writeMemory'; others: string[] }
  | { type: 'steer'; verb: Steering; delivery: SteeredDelivery }
  | { type: 'notify'; reachesPrivate: boolean }
  /** Claiming or releasing a file lease. */
  | { type: 'fileLease'; holder: string }
  | { type: 'recheck'; owner: string; host: string }
  /** Reading or reporting on a task, for a host that runs one of these agents or is one of these hosts. */
  | { type: 'hostTask'; agents: string[]; hosts: string[] }
  | { type: 'heartbeat' };

/** What a write does, whichever route it came by. The gate checks acts, never events. */
export type Act =
  | ChannelAct
  | WorkspaceAct
  /** Using a link. This is the only act open to a key that is not admitted yet. */
  | { type: 'claimLink' }
  /** Replacing a key or a recovery key. `by` is the key that signed the change. */
  | { type: 'changeKey'; by: string };

/** What a read looks at. */
export type ReadAct =
  /** People, agents and their status. */
  | { type: 'readMembers' }
  /** What belongs to the reader or waits for them, such as their inbox, hosts and notifiers. */
  | { type: 'readOwn' }
  | { type: 'readInvites' }
  | { type: 'readAllTokens' }
  | { type: 'readChannel'; channel: string }
  /** Records from any channel. Each is then checked with `mayReadChannel`. */
  | { type: 'readAcrossChannels' }
  /** Events by filter. Each is then checked with `mayRead`, which gives a host only its own hints. */
  | { type: 'readEvents' }
  /** `isInOwnAsk` is for a token: whether the file is attached to one of its asks, or to the answer. */
  | { type: 'readFile'; channels: string[]; uploaders: string[]; isInOwnAsk?: boolean }
  | { type: 'readAudit' }
  /** How much is stored, and how much retention deletes. That counts what is in private channels too. */
  | { type: 'readStorage' }
  /** The key history of the account that `key` signs for or recovers. */
  | { type: 'readKeys'; key: string }
  /** What resetting a person's key would do. */
  | { type: 'readReset'; target: string }
  | { type: 'readMemory'; agent: string };
