import type { OperationHandlers } from './core/operation.ts';
import { controlOperations } from './features/commands/operations.ts';
import { deliveryOperations } from './features/deliveries/operations.ts';
import { overviewOperations } from './features/deliveries/overview.ts';
import { steeringOperations } from './features/deliveries/steering.ts';
import { fileLeaseOperations } from './features/file-leases/operations.ts';
import { fileOperations } from './features/files/operations.ts';
import { hostHandlers } from './features/hosts/operations.ts';
import { huddleOperations } from './features/huddles/operations.ts';
import { needsOperations } from './features/inbox/operations.ts';
import { stuckOperations } from './features/inbox/stuck.ts';
import { linkOperations } from './features/members/links.ts';
import { memberOperations } from './features/members/operations.ts';
import { memoryOperations } from './features/memory/operations.ts';
import { messageOperations } from './features/messages/operations.ts';
import { postOperations } from './features/messages/posts.ts';
import { unreadOperations } from './features/messages/unread.ts';
import { notifierOperations } from './features/notifiers/operations.ts';
import { workflowOperations } from './features/workflows/operations.ts';
import { workspaceOperations } from './features/workspace/operations.ts';
import { proofOperations } from './features/workspace/proof.ts';

/** The type makes sure that every operation in the table is served. */
export const operationHandlers: OperationHandlers = {
  ...memberOperations,
  ...messageOperations,
  ...workspaceOperations,
  ...postOperations,
  ...fileOperations,
  ...memoryOperations,
  ...unreadOperations,
  ...deliveryOperations,
  ...steeringOperations,
  ...overviewOperations,
  ...stuckOperations,
  ...needsOperations,
  ...linkOperations,
  ...huddleOperations,
  ...notifierOperations,
  ...workflowOperations,
  ...hostHandlers,
  ...controlOperations,
  ...fileLeaseOperations,
  ...proofOperations,
};
