// Keeps each agent's confinement as its host reports it, because an upgrade changes that without placing the agent.
import type { Agent } from '../../../protocol/directory.ts';
import type { Confinement } from '../../../protocol/shapes.ts';
import type { Transaction } from '../../core/transaction.ts';

export function recordConfinement(
  tx: Transaction,
  host: string,
  agents: Agent[],
  reported: Record<string, Confinement> = {},
): void {
  for (const agent of agents) {
    const confinement = reported[agent.pubkey];
    if (agent.confinement?.[host] === confinement) continue;
    tx.putIdentity({ ...agent, confinement: { ...agent.confinement, [host]: confinement } });
    tx.ledger.markForReview(agent.pubkey);
  }
}
