import { memberOperations } from '../members/operations.ts';
import { messageOperations } from '../messages/operations.ts';
import type { Serve } from '../../core/operation.ts';

export const workspaceOperations: Serve<'workspace'> = {
  async workspace(call) {
    const [members, agents, channels] = await Promise.all([
      memberOperations.who(call, {}),
      memberOperations['agents.list'](call, {}),
      messageOperations['channels.list'](call, {}),
    ]);
    return { members, agents, channels };
  },
};
