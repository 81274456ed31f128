// Keeps each agent's history in step with its status, in the write that changes that.
import { enter, type History, newHistory, phaseOf, withAnswer } from '../../../ledger/history.ts';
import { covers, type Lease, presenceOf, statusOf } from '../../../ledger/presence.ts';
import type { Agent } from '../../../protocol/directory.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';

function record({ data, now }: Transaction, agent: Agent, amend: (history: History) => History): void {
  const open = data.deliveries.where('open_to', agent.pubkey);
  const phase = phaseOf(statusOf(presenceOf(agent, liveLeases(data)), open));
  const before = data.histories.get(agent.pubkey);
  const after = enter(amend(before ?? newHistory(agent.pubkey, phase, now)), phase, now);
  if (after !== before) data.histories.put(after);
}

/** A lease outlasts a relay that is down or asleep. Its agents could not be reached since it was last heard. */
export function recordPresence(tx: Transaction, agent: Agent, leasesBefore: Lease[]): void {
  const heard = leasesBefore.filter((lease) => covers(lease, agent)).map(({ beatAt }) => beatAt);
  const heardAt = heard.length > 0 ? Math.max(...heard) : tx.now;
  record(tx, agent, (history) => (tx.now - heardAt < tx.timers.lease ? history : enter(history, 'down', heardAt)));
}

export const recordHistory: LedgerListener = (tx, { changes }) => {
  const deliveries = changes.map(({ delivery }) => delivery);
  for (const agent of [...new Set(deliveries.map(({ to }) => to))].flatMap((to) => tx.directory.agent(to) ?? [])) {
    const answers = deliveries
      .filter(({ to, purpose, state }) => to === agent.pubkey && purpose === 'ask' && state === 'answered')
      .map(({ since, createdAt }) => ({ at: since, took: since - createdAt }));
    record(tx, agent, (history) => answers.reduce(withAnswer, history));
  }
};
