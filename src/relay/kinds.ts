// The registry of event kinds. A feature's handlers are in its own folder.
import { Kind } from '../protocol/kinds.ts';
import type { KindHandlers, KindTable } from './core/handler.ts';
import { buzzKinds } from './features/buzz/kinds.ts';
import { dmKinds } from './features/channels/dms.ts';
import { channelKinds } from './features/channels/kinds.ts';
import { channelMemberKinds } from './features/channels/membership-kinds.ts';
import { commandKinds } from './features/commands/kinds.ts';
import { huddleKinds } from './features/huddles/kinds.ts';
import { memberKinds } from './features/members/kinds.ts';
import { profileKinds } from './features/members/profiles.ts';
import { memoryKinds } from './features/memory/kinds.ts';
import { prepareChangeLimit } from './features/messages/change-limit.ts';
import { editKinds } from './features/messages/edits.ts';
import { messageKinds } from './features/messages/kinds.ts';
import { reactionKinds } from './features/messages/reactions.ts';
import { removalKinds } from './features/removal/kinds.ts';
import { prepareFile } from './features/workflows/files.ts';
import { workflowKinds } from './features/workflows/kinds.ts';

const features: KindHandlers[] = [
  buzzKinds,
  messageKinds,
  editKinds,
  reactionKinds,
  channelKinds,
  channelMemberKinds,
  dmKinds,
  memberKinds,
  removalKinds,
  profileKinds,
  memoryKinds,
  commandKinds,
  huddleKinds,
  workflowKinds,
];

const handlers: KindHandlers = {};
for (const [kind, handler] of features.flatMap((feature) => Object.entries(feature))) {
  if (kind in handlers) throw new Error(`Two features handle kind ${kind}. Remove one of the handlers.`);
  handlers[Number(kind)] = handler;
}

const relayOnly = new Set([
  Kind.receipt,
  Kind.workHint,
  Kind.readHint,
  Kind.statusHint,
  Kind.activity,
  Kind.stepsHint,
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
  Kind.channelChange,
  Kind.memberAdded,
  Kind.memberRemoved,
  Kind.huddleJoined,
  Kind.huddleLeft,
]);

const timeSensitive = new Set([
  Kind.command,
  Kind.addToRelay,
  Kind.removeFromRelay,
  Kind.setRelayRole,
  Kind.leaveRelay,
]);

const refusedOnLowDisk = new Set([
  Kind.message,
  Kind.edit,
  Kind.workflow,
  Kind.runWorkflow,
  ...Object.keys(buzzKinds).map(Number),
]);

const preparations = {
  [Kind.workflow]: prepareFile,
  [Kind.edit]: prepareChangeLimit,
  [Kind.reaction]: prepareChangeLimit,
};

export const kinds: KindTable = { handlers, preparations, relayOnly, timeSensitive, refusedOnLowDisk };
