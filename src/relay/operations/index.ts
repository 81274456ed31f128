import { huddleOperations } from '../huddles/list.ts';
import { controlOperations } from './control.ts';
import { deliveryOperations } from './deliveries.ts';
import { fileLeaseOperations } from './file-leases.ts';
import { fileOperations } from './files.ts';
import { hostOperations } from './hosts.ts';
import { linkOperations } from './links.ts';
import { memberOperations } from './members.ts';
import { memoryOperations } from './memory.ts';
import { messageOperations } from './messages.ts';
import { needsOperations } from './needs.ts';
import { notifierOperations } from './notifiers.ts';
import { overviewOperations } from './overview.ts';
import { postOperations } from './posts.ts';
import { proofOperations } from './proof.ts';
import type { Serve } from './serve.ts';
import { steeringOperations } from './steering.ts';
import { stuckOperations } from './stuck.ts';
import { unreadOperations } from './unread.ts';
import { workflowOperations } from './workflows.ts';
import { workspaceOperations } from './workspace.ts';

/** The type makes sure that every operation in the table is served. */
export const served: Serve = {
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
  ...hostOperations,
  ...controlOperations,
  ...fileLeaseOperations,
  ...proofOperations,
};
