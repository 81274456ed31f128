// The table of operations: each is `POST /api/v1/<name>`. Routes, OpenAPI and the client's types derive from it.
import type { z } from 'zod';
import { agentOperations } from './agents.ts';
import { auditOperations } from './audit.ts';
import { channelOperations } from './channels.ts';
import { commandOperations } from './commands.ts';
import type { Operation } from './definition.ts';
import { deliveryOperations } from './deliveries.ts';
import { fileLeaseOperations } from './file-leases.ts';
import { fileOperations } from './files.ts';
import { healthOperations } from './health.ts';
import { pairedHostOperations } from './hosts.ts';
import { huddleOperations } from './huddles.ts';
import { inboxOperations } from './inbox.ts';
import { inviteOperations } from './invites.ts';
import { keyOperations } from './keys.ts';
import { memberOperations } from './members.ts';
import { memoryOperations } from './memory.ts';
import { messageOperations } from './messages.ts';
import { notifierOperations } from './notifiers.ts';
import { postOperations } from './posts.ts';
import { questionOperations } from './questions.ts';
import { retentionOperations } from './retention.ts';
import { stepOperations } from './steps.ts';
import { taskHistoryOperations } from './task-history.ts';
import { taskListOperations } from './task-lists.ts';
import { taskOperations } from './tasks.ts';
import { tokenOperations } from './tokens.ts';
import { usageOperations } from './usage.ts';
import { workflowOperations } from './workflows.ts';
import { workspaceOperations } from './workspace.ts';

export const operations = {
  ...workspaceOperations,
  ...memberOperations,
  ...inviteOperations,
  ...keyOperations,
  ...tokenOperations,
  ...agentOperations,
  ...pairedHostOperations,
  ...commandOperations,
  ...questionOperations,
  ...channelOperations,
  ...messageOperations,
  ...postOperations,
  ...fileOperations,
  ...deliveryOperations,
  ...stepOperations,
  ...taskListOperations,
  ...taskOperations,
  ...taskHistoryOperations,
  ...usageOperations,
  ...auditOperations,
  ...retentionOperations,
  ...healthOperations,
  ...inboxOperations,
  ...memoryOperations,
  ...fileLeaseOperations,
  ...huddleOperations,
  ...notifierOperations,
  ...workflowOperations,
} as const satisfies Record<string, Operation>;

export type OperationName = keyof typeof operations;
export type Input<Name extends OperationName> = z.input<(typeof operations)[Name]['input']>;
export type Output<Name extends OperationName> = z.output<(typeof operations)[Name]['output']>;

/** The names of the operations that have these traits. */
export type OperationsWith<Traits extends Partial<Operation>> = {
  [Name in OperationName]: (typeof operations)[Name] extends Traits ? Name : never;
}[OperationName];

export type PublicOperationName = OperationsWith<{ visibility: 'public' }>;

/** What the docs, OpenAPI and the compatibility promise cover. */
export const publicOperations = (): Array<[name: string, operation: Operation]> =>
  Object.entries<Operation>(operations).filter(([, { visibility }]) => visibility === 'public');
