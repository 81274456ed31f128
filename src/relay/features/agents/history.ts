// Updates an agent's history in the same write that changes its status.
import { enterPhase, type History, newHistory, phaseOf, withAnswer } from '../../../ledger/history.ts';
import { type Lease, leaseCovers, presenceOf, statusOf } from '../../../ledger/presence.ts';
import type { Agent } from '../../../protocol/directory.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';

function updateHistory({ data, now }: Transaction, agent: Agent, update: (history: History) => History): void {
  const working = data.deliveries.where('working_for', agent.pubkey);
  const phase = phaseOf(statusOf(presenceOf(agent, liveLeases(data)), working));
  const before = data.histories.get(agent.pubkey);
  const after = enterPhase(update(before ?? newHistory(agent.pubkey, phase, now)), phase, now);
  if (after !== before) data.histories.put(after);
}

/** A lease stays live while the relay is down or asleep. Its agents count as down since its last heartbeat. */
export function recordPresence(tx: Transaction, agent: Agent, leasesBefore: Lease[]): void {
  const beatTimes = leasesBefore.filter((lease) => leaseCovers(lease, agent)).map(({ beatAt }) => beatAt);
  const lastBeatAt = beatTimes.length > 0 ? Math.max(...beatTimes) : tx.now;
  updateHistory(tx, agent, (history) =>
    tx.now - lastBeatAt < tx.timers.lease ? history : enterPhase(history, 'down', lastBeatAt),
  );
}

export const recordHistory: LedgerListener = (tx, { changes }) => {
  const deliveries = changes.map(({ delivery }) => delivery);
  for (const agent of [...new Set(deliveries.map(({ to }) => to))].flatMap((to) => tx.directory.agent(to) ?? [])) {
    const answers = deliveries
      .filter(({ to, purpose, state }) => to === agent.pubkey && purpose === 'ask' && state === 'answered')
      .map(({ since, createdAt }) => ({ at: since, took: since - createdAt }));
    updateHistory(tx, agent, (history) => answers.reduce(withAnswer, history));
  }
};
