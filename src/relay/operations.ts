// The registry of operations. Its type makes sure that every operation in the table has a handler.
import type { OperationHandlers, TokenCallHandlers } from './core/operation.ts';
import { agentHandlers } from './features/agents/operations.ts';
import { auditHandlers } from './features/audit/operations.ts';
import { channelHandlers } from './features/channels/operations.ts';
import { commandHandlers } from './features/commands/operations.ts';
import { deliveryHandlers } from './features/deliveries/operations.ts';
import { overviewHandlers } from './features/deliveries/overview.ts';
import { steeringHandlers } from './features/deliveries/steering.ts';
import { fileLeaseHandlers } from './features/file-leases/operations.ts';
import { fileHandlers } from './features/files/operations.ts';
import { pairedHostHandlers } from './features/hosts/operations.ts';
import { hostKeyHandlers } from './features/hosts/replace-key.ts';
import { huddleHandlers } from './features/huddles/operations.ts';
import { inboxHandlers } from './features/inbox/operations.ts';
import { keyHandlers } from './features/keys/operations.ts';
import { resetHandlers } from './features/keys/resets.ts';
import { checkLinkHandlers } from './features/members/check-link.ts';
import { inviteHandlers } from './features/members/invites.ts';
import { linkHandlers } from './features/members/links.ts';
import { memberHandlers } from './features/members/operations.ts';
import { memoryHandlers } from './features/memory/operations.ts';
import { messageHandlers } from './features/messages/operations.ts';
import { postHandlers } from './features/messages/posts.ts';
import { unreadHandlers } from './features/messages/unread.ts';
import { notifierHandlers } from './features/notifiers/operations.ts';
import { outageHandlers } from './features/notifiers/outage.ts';
import { questionHandlers } from './features/questions/operations.ts';
import { removalHandlers } from './features/removal/operations.ts';
import { retentionHandlers } from './features/retention/operations.ts';
import { stepHandlers } from './features/steps/operations.ts';
import { taskMessageHandlers } from './features/tasks/for-messages.ts';
import { taskHistoryHandlers } from './features/tasks/history.ts';
import { taskListHandlers } from './features/tasks/list-operations.ts';
import { taskHandlers } from './features/tasks/operations.ts';
import { askHandlers } from './features/tokens/ask.ts';
import { followHandlers } from './features/tokens/follow.ts';
import { tokenHandlers } from './features/tokens/operations.ts';
import { usageHandlers } from './features/usage/operations.ts';
import { webhookSecretHandlers } from './features/workflows/new-secret.ts';
import { workflowHandlers } from './features/workflows/operations.ts';
import { workspaceHandlers } from './features/workspace/operations.ts';
import { healthHandlers } from './health/operations.ts';

export const operationHandlers: OperationHandlers = {
  ...workspaceHandlers,
  ...memberHandlers,
  ...inviteHandlers,
  ...removalHandlers,
  ...linkHandlers,
  ...checkLinkHandlers,
  ...keyHandlers,
  ...resetHandlers,
  ...tokenHandlers,
  ...agentHandlers,
  ...pairedHostHandlers,
  ...hostKeyHandlers,
  ...commandHandlers,
  ...questionHandlers,
  ...channelHandlers,
  ...messageHandlers,
  ...postHandlers,
  ...unreadHandlers,
  ...fileHandlers,
  ...deliveryHandlers,
  ...steeringHandlers,
  ...overviewHandlers,
  ...stepHandlers,
  ...taskListHandlers,
  ...taskHandlers,
  ...taskHistoryHandlers,
  ...taskMessageHandlers,
  ...usageHandlers,
  ...auditHandlers,
  ...retentionHandlers,
  ...healthHandlers,
  ...inboxHandlers,
  ...memoryHandlers,
  ...fileLeaseHandlers,
  ...huddleHandlers,
  ...notifierHandlers,
  ...outageHandlers,
  ...workflowHandlers,
  ...webhookSecretHandlers,
};

/** For calls by a script's token. Its bearer token stands for the same key, and so gives it nothing more. */
export const tokenCallHandlers: TokenCallHandlers = {
  token: workspaceHandlers.token,
  ...askHandlers,
  ...followHandlers,
};
