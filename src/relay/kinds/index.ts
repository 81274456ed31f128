import { Kind } from '../../protocol/kinds.ts';
import { huddleHandlers } from '../huddles/kinds.ts';
import { amendmentHandlers } from './amendments.ts';
import { channelMemberHandlers } from './channel-members.ts';
import { channelHandlers } from './channels.ts';
import { commandHandlers } from './commands.ts';
import { dmHandlers } from './dms.ts';
import type { Handlers } from './handler.ts';
import { memberHandlers } from './members.ts';
import { memoryHandlers } from './memory.ts';
import { messageHandlers } from './messages.ts';
import { plainHandlers } from './plain.ts';
import { profileHandlers } from './profiles.ts';
import { reactionHandlers } from './reactions.ts';
import { workflowHandlers } from './workflows.ts';

/** Every kind that goes through the writer. */
export const handlers: Handlers = {
  ...plainHandlers,
  ...messageHandlers,
  ...amendmentHandlers,
  ...reactionHandlers,
  ...channelHandlers,
  ...channelMemberHandlers,
  ...dmHandlers,
  ...memberHandlers,
  ...profileHandlers,
  ...memoryHandlers,
  ...commandHandlers,
  ...huddleHandlers,
  ...workflowHandlers,
};

export const relayOnlyKinds: ReadonlySet<number> = new Set([
  Kind.receipt,
  Kind.workHint,
  Kind.readHint,
  Kind.statusHint,
  Kind.activity,
  Kind.memberJoinedRelay,
  Kind.memberLeftRelay,
  Kind.identityArchived,
  Kind.identityUnarchived,
  Kind.roster,
  Kind.archivedRoster,
  Kind.hiddenDms,
  Kind.channelMetadata,
  Kind.channelAdmins,
  Kind.channelMembers,
  Kind.channelNews,
  Kind.memberAdded,
  Kind.memberRemoved,
  Kind.huddleJoined,
  Kind.huddleLeft,
]);

/** Orders, which must be as fresh as a sign-in. */
export const urgentKinds: ReadonlySet<number> = new Set([
  Kind.command,
  Kind.addToRelay,
  Kind.removeFromRelay,
  Kind.setRelayRole,
  Kind.leaveRelay,
]);

/** What begins work or only takes up room, and so must wait while the disk is below its reserve. */
export const deferrableKinds: ReadonlySet<number> = new Set([
  Kind.message,
  Kind.edit,
  Kind.workflow,
  Kind.runWorkflow,
  ...Object.keys(plainHandlers).map(Number),
]);
