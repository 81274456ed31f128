import { Kind } from '../protocol/kinds.ts';
import type { Handlers } from './core/handler.ts';
import { plainHandlers } from './features/buzz/kinds.ts';
import { dmHandlers } from './features/channels/dms.ts';
import { channelHandlers } from './features/channels/kinds.ts';
import { channelMemberHandlers } from './features/channels/membership-kinds.ts';
import { commandHandlers } from './features/commands/kinds.ts';
import { huddleHandlers } from './features/huddles/kinds.ts';
import { memberHandlers } from './features/members/kinds.ts';
import { profileHandlers } from './features/members/profiles.ts';
import { memoryHandlers } from './features/memory/kinds.ts';
import { amendmentHandlers } from './features/messages/edits.ts';
import { messageHandlers } from './features/messages/kinds.ts';
import { reactionHandlers } from './features/messages/reactions.ts';
import { workflowHandlers } from './features/workflows/kinds.ts';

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
