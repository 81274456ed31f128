// The limits on open asks that one agent's queue does not cover. Each refuses the message that would pass it.
import { isAgentWork } from '../../../ledger/deadlines.ts';
import type { Delivery } from '../../../ledger/delivery.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { limits } from '../../../protocol/limits.ts';
import type { Transaction } from '../../core/transaction.ts';

/** An ask beyond its chain's budget is held even if the queue is full, so a runaway agent needs another limit. */
export function checkHeldAsks({ ledger }: Transaction, created: Delivery[]): void {
  const held = created.find(({ hold }) => hold === 'budget');
  if (!held || ledger.store.heldFor(held.chain.budget).length <= limits.heldAsks) return;
  const fix = 'Ask no more agents until a person has run `wilco resume`.';
  throw new Refusal('invalid', `at most ${limits.heldAsks} asks can wait for a new budget`, fix);
}

/** When a host comes or goes, one write changes all the work of its agents, so their queues together have a limit. */
export function checkOpenAsks({ data: { deliveries }, directory, timers }: Transaction, created: Delivery[]): void {
  const limit = limits.queuesPerPerson * timers.queue;
  const asks = created.filter((it) => isOpen(it.state) && isAgentWork(it));
  for (const owner of new Set(asks.flatMap(({ to }) => directory.agent(to)?.owner ?? []))) {
    const agents = directory.agentsOf(owner).map(({ pubkey }) => pubkey);
    // This count includes `fyi`s, but walks no queue.
    if (agents.reduce((sum, agent) => sum + deliveries.count('open_to', agent), 0) <= limit) continue;
    if (agents.flatMap((agent) => deliveries.where('open_to', agent)).filter(isAgentWork).length <= limit) continue;
    const fix = 'Wait until they have answered some, or cancel some.';
    throw new Refusal('invalid', `the agents of ${directory.nameOf(owner)} already have ${limit} open asks`, fix);
  }
}
