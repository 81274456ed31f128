// When the host starts, it puts the work in an earlier release's worktrees and branches up for review.
import type { Logger } from 'pino';
import { messageOf } from '../../protocol/errors.ts';
import { MINUTE } from '../../protocol/time.ts';
import { type Clock, sleep } from '../core/clock.ts';
import { type Layout, layoutOf } from '../worktrees/layout.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import type { AgentTasks } from './agent-tasks.ts';
import { listOldWork, markAsInTask } from './old-work.ts';
import type { RepositoryPlace } from './repositories.ts';
import { isRetryable, type TaskRelay } from './task-relay.ts';

export interface UpgradeDeps {
  /** The host's agents with worktrees. */
  findAgentPlaces(): Array<RepositoryPlace & { pubkey: string }>;
  /** Throws if the repository cannot be trusted. */
  openRepository(place: RepositoryPlace): OwnerRepository;
  /** Does nothing if the agent's runtime cannot be loaded now. */
  withTasksOf(agent: string, work: (tasks: AgentTasks) => Promise<void>): Promise<void>;
  relay: TaskRelay;
  clock: Clock;
  log: Logger;
}

interface OldWork {
  agent: string;
  layout: Layout;
  id: string;
}

const RETRY_DELAY_MS = MINUTE;

async function findOldWork({ findAgentPlaces, openRepository, log }: UpgradeDeps): Promise<OldWork[]> {
  const found: OldWork[] = [];
  for (const { pubkey: agent, ...place } of findAgentPlaces()) {
    try {
      const layout = layoutOf(place);
      for (const id of await listOldWork(layout, openRepository(place))) found.push({ agent, layout, id });
    } catch (err) {
      log.warn({ err }, `Cannot look for ${place.name}'s branches from an earlier release.`);
    }
  }
  return found;
}

/** Says whether it is to be tried again. Other failures wait for a follow-up, or for the host's next start. */
async function upgrade(deps: UpgradeDeps, { agent, layout, id }: OldWork, signal: AbortSignal): Promise<boolean> {
  const { relay, withTasksOf, log } = deps;
  const name = `${layout.branchPrefix}${id} in ${layout.repository.root}`;
  try {
    const { turn } = await relay.call('lastTurn', { agent, prefix: id });
    if (!turn) {
      log.warn(`${name} belongs to no thread on this relay, so it is not a task. Merge or delete it with git.`);
      return false;
    }
    let isPending = true;
    await withTasksOf(agent, async (tasks) => {
      // Waiting for a turn here would keep the agent's other turns from starting.
      if (tasks.isHeld(turn.task)) return;
      await tasks.addOldWork(turn, signal);
      markAsInTask(layout, id);
      isPending = false;
    });
    return isPending;
  } catch (err) {
    if (signal.aborted || isRetryable(err)) return true;
    log.warn(
      { err },
      `Cannot make a task of ${name}. Its work is kept. Fix this, and restart the host: ${messageOf(err)}`,
    );
    return false;
  }
}

export async function upgradeOldWork(deps: UpgradeDeps, signal: AbortSignal): Promise<void> {
  for (let pending = await findOldWork(deps); pending.length > 0 && !signal.aborted; ) {
    const left: OldWork[] = [];
    for (const work of pending) if (!signal.aborted && (await upgrade(deps, work, signal))) left.push(work);
    pending = left;
    if (left.length > 0) await sleep(deps.clock, RETRY_DELAY_MS, signal);
  }
}
