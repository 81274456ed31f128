// Removes a worktree that no agent has any more. What it holds is still an agent's, so git reads it only in a sandbox.
import type { HostedAgent } from '../home/agents.ts';
import { attest } from '../protocol/attestation.ts';
import { Key } from '../protocol/keys.ts';
import type { RuntimeParts } from './create-runtime.ts';
import { createResolver, trustedPathOf } from './sandbox/file-access.ts';
import { sandboxFolder } from './sandbox/folders.ts';
import { removeAgentFolder } from './sandbox/removal.ts';
import { Sandbox } from './sandbox/sandbox.ts';
import { trustedLayoutOf } from './sandbox/trusted-layout.ts';
import { blankAgentAt } from './sandbox/trusted-repository.ts';
import { AgentTasks } from './tasks/agent-tasks.ts';
import type { RepositoryPlace } from './tasks/repositories.ts';
import { Worktrees } from './worktrees/worktrees.ts';

export async function removeLeftWorktree(
  parts: Pick<RuntimeParts, 'home' | 'tasks' | 'processTracker' | 'clock' | 'log'>,
  place: RepositoryPlace,
  task: string,
  signal: AbortSignal,
): Promise<void> {
  const { home } = parts;
  const key = Key.generate();
  const agent: HostedAgent = { ...blankAgentAt(place), sandbox: true, key, authTag: attest(key, key.pubkey) };
  const executor = new Sandbox({ ...parts, agent, mayConnect: async () => false, serve: (it) => it.destroy() });
  const worktrees = new Worktrees({
    ...{ ...parts, executor },
    trustedPath: () => trustedPathOf(home, agent),
    findLayout: () => trustedLayoutOf(agent, createResolver(home, agent)),
  });
  try {
    await new AgentTasks({ ...parts, agent, worktrees }).removeEnded(task, signal);
  } finally {
    worktrees.close();
    await executor.close();
    await removeAgentFolder(sandboxFolder(home, key.pubkey));
  }
}
