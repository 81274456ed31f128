// What a host does for a process that acts as one of its agents. The process has no key, so the host signs for it.

import { findTag, type Template, tagValue, tagValues } from '../protocol/event.ts';
import { Kind } from '../protocol/kinds.ts';
import { type OperationName, operations } from '../protocol/operations/index.ts';

const CHANNEL_ADMIN_KINDS: readonly number[] = [
  Kind.editChannel,
  Kind.deleteChannel,
  Kind.addToChannel,
  Kind.removeFromChannel,
];

/** An allow-list, because some kinds are credentials, and whoever can read an event has its signature. */
const SIGNED_KINDS: readonly number[] = [
  Kind.message,
  Kind.edit,
  Kind.deletion,
  Kind.reaction,
  Kind.command,
  Kind.createChannel,
  ...CHANNEL_ADMIN_KINDS,
  Kind.joinChannel,
  Kind.leaveChannel,
  Kind.openDm,
  Kind.workflow,
  Kind.runWorkflow,
];

export const maySignForAgent = (kind: number): boolean => SIGNED_KINDS.includes(kind);

export const mayCallForAgent = (name: string): name is OperationName =>
  Object.hasOwn(operations, name) && operations[name as OperationName].openToAgents;

/** A turn may change only a channel that it may read. Otherwise it could add its origin to any private channel. */
export const needsReadAccess = (kind: number): boolean => CHANNEL_ADMIN_KINDS.includes(kind);

/**
 * A process that outlives its turn has no origin, and the relay would treat its calls as the owner's. That is safe only
 * for an agent that works for nobody else and was never given external text, and only if the process does not claim to
 * be in a turn.
 */
export const mayActOutsideTurn = (caller: {
  answersOnlyOwner: boolean;
  hasSeenExternalText: boolean;
  namesThread: boolean;
}): boolean => caller.answersOnlyOwner && !caller.hasSeenExternalText && !caller.namesThread;

/** A turn reads only what its origins may, so a private channel that it creates must include them. */
export function originsToAdd(template: Template, origins: string[]): string[] {
  const isPrivate = tagValue(template, 'visibility') === 'private' || findTag(template, 'private') !== undefined;
  if (template.kind !== Kind.createChannel || !isPrivate) return [];
  return [...new Set(origins)].filter((pubkey) => !tagValues(template, 'p').includes(pubkey));
}
