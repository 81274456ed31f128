// The turns for a heartbeat's reply. One that cannot be loaded must not cost its host the reply, or its lease.
import type { Delivery } from '../../../ledger/delivery.ts';
import { DAMAGED, type Input } from '../../../ledger/inputs.ts';
import { applyToTurn, turnOf } from '../../../ledger/turns.ts';
import type { Turn } from '../../../protocol/host-operations.ts';
import { recordDamage } from '../../core/damage.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { loadTurn, planTurn, type TurnPlan } from './load.ts';

const CANNOT_LOAD: Input = {
  type: 'fault',
  reason: 'attempts',
  detail: "the relay cannot load the turn; the relay's log has the error",
  retry: true,
};

export function planClaimedTurns(tx: Transaction, turns: Delivery[][]): TurnPlan[] {
  return turns.flatMap((turn) => {
    try {
      return planTurn(tx, turn) ?? [];
    } catch (error) {
      // Planning reads only records, so it would fail the same way again.
      const problem = `its turn cannot be planned (${(error as Error).name})`;
      for (const it of turn)
        recordDamage(tx, { table: 'delivery', key: it.id, problem, outcome: 'failed', body: JSON.stringify(it) });
      applyToTurn(tx.ledger, turn, DAMAGED);
      return [];
    }
  });
}

function whyNoRequest({ data }: Transaction, { request }: TurnPlan): Input {
  const entry = request && data.events.get(request.message);
  return entry?.erased && !entry.isDamaged ? { type: 'cancel', reason: 'deleted', detail: null } : DAMAGED;
}

async function loadOrEnd(node: RelayNode, plan: TurnPlan): Promise<Turn | null> {
  const turn = await loadTurn(node, plan).catch((err) => {
    node.log.error({ err, delivery: plan.delivery }, 'cannot load a turn');
    return undefined;
  });
  if (turn) return turn;
  await node.store.writeAsRelay((tx) =>
    applyToTurn(tx.ledger, turnOf(tx.ledger.store, plan), turn === null ? whyNoRequest(tx, plan) : CANNOT_LOAD),
  );
  return null;
}

export async function loadClaimedTurns(node: RelayNode, plans: TurnPlan[]): Promise<Turn[]> {
  return (await Promise.all(plans.map((plan) => loadOrEnd(node, plan)))).filter((turn) => turn !== null);
}
