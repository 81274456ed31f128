import { memberOperations } from './members.ts';
import { messageOperations } from './messages.ts';
import type { Serve } from './serve.ts';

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
