import type { OperationHandlers } from '../../core/operation.ts';
import { memberOperations } from '../members/operations.ts';
import { messageOperations } from '../messages/operations.ts';

export const workspaceOperations: OperationHandlers<'workspace'> = {
  async workspace(call) {
    const [members, agents, channels] = await Promise.all([
      memberOperations.who(call, {}),
      memberOperations['agents.list'](call, {}),
      messageOperations['channels.list'](call, {}),
    ]);
    return { members, agents, channels };
  },
};
