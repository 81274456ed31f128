// Puts one agent's runtime together: its sandbox, its worktrees, and the program itself.
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { type HostedAgent, recordWritableFolders } from '../home/agents.ts';
import type { Home } from '../home/home.ts';
import type { Clock } from './core/clock.ts';
import type { RelayLink } from './link/relay-link.ts';
import { AcpRuntime } from './runtimes/acp/runtime.ts';
import { ExecRuntime } from './runtimes/exec.ts';
import type { RuntimeDeps } from './runtimes/process/process.ts';
import type { ProcessTracker } from './runtimes/process/process-tracker.ts';
import type { AgentEvents, Runtime } from './runtimes/runtime.ts';
import { withBriefing } from './runtimes/with-briefing.ts';
import { withDiffs } from './runtimes/with-diffs.ts';
import { savingAfter, withWorktrees } from './runtimes/with-worktrees.ts';
import { createExecutor } from './sandbox/executor.ts';
import { createResolver, trustedPathOf } from './sandbox/file-access.ts';
import { foldersIn, sandboxFolder } from './sandbox/folders.ts';
import { Sandbox } from './sandbox/sandbox.ts';
import { findTrustedCheckout } from './sandbox/trusted-checkout.ts';
import { trustedLayoutOf } from './sandbox/trusted-layout.ts';
import { withSandbox } from './sandbox/with-sandbox.ts';
import { AgentTasks } from './tasks/agent-tasks.ts';
import { InPlaceTurns, type InPlaceTurnsDeps } from './tasks/in-place-turns.ts';
import type { Tasks } from './tasks/tasks.ts';
import type { Layout } from './worktrees/layout.ts';
import { Worktrees } from './worktrees/worktrees.ts';

export interface RuntimeParts {
  home: Home;
  link: RelayLink;
  tasks: Tasks;
  inPlace: Pick<InPlaceTurnsDeps, 'outbox' | 'recordings'>;
  processTracker: ProcessTracker;
  clock: Clock;
  log: Logger;
  onChange(): void;
  /** Serves a connection that is known to come from the agent's sandbox. */
  serve(socket: Socket): void;
}

export interface CreatedRuntime {
  runtime: Runtime;
  /** What becomes of the files that its turns change. */
  changes: AgentTasks | InPlaceTurns;
}

const runtimes = { acp: AcpRuntime, exec: ExecRuntime };

export function createRuntime(
  { link, tasks, inPlace, serve, log, ...parts }: RuntimeParts,
  agent: HostedAgent,
  events: AgentEvents,
): CreatedRuntime {
  const { home } = parts;
  // Its file may have been edited by hand.
  recordWritableFolders(home, agent);
  const common = { ...parts, ...events, agent, log: log.child({ agent: agent.name }) };
  const executor = createExecutor({ ...common, serve });
  const trustedPath = (): string => trustedPathOf(home, agent);
  const findLayout = (): Layout => trustedLayoutOf(agent, createResolver(home, agent));
  const findCheckout: InPlaceTurnsDeps['findCheckout'] = () => findTrustedCheckout(home, agent);
  const folder = join(foldersIn(sandboxFolder(home, agent.key.pubkey)).tmp, 'wilco-snapshots');
  const changes = agent.worktree
    ? new AgentTasks({ ...common, tasks, worktrees: new Worktrees({ ...common, executor, trustedPath, findLayout }) })
    : new InPlaceTurns({ ...inPlace, executor, findCheckout, folder, log: common.log });
  const deps: RuntimeDeps = {
    ...common,
    executor,
    onFollowUp: (it) => events.onFollowUp(changes instanceof AgentTasks ? savingAfter(it, deps, changes) : it),
  };
  const briefed = withBriefing(new runtimes[agent.runtime.type](deps), deps, link.as(agent.key));
  const inTasks = changes instanceof AgentTasks ? withWorktrees(briefed, deps, changes) : withDiffs(briefed, changes);
  return { runtime: executor instanceof Sandbox ? withSandbox(inTasks, executor, agent) : inTasks, changes };
}
