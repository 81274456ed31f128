// Records each turn once, however often it is reported, and keeps its task's cost in step.
import type { Delivery } from '../../../ledger/delivery.ts';
import type { Task } from '../../../ledger/tasks.ts';
import type { Directory } from '../../../protocol/directory.ts';
import { digest } from '../../../protocol/event.ts';
import type { TurnRef } from '../../../protocol/message-tags.ts';
import { addCosts, type TurnUsage, UNKNOWN_USAGE } from '../../../protocol/usage.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';

const idOf = ({ delivery, attempt }: TurnRef): string => digest(`usage:${delivery}:${attempt}`);

/** An agent that has been removed still has its owner. */
function personOf({ identities }: Directory, pubkey: string): string {
  const identity = identities.get(pubkey);
  return identity?.type === 'agent' ? identity.owner : pubkey;
}

/** A turn's totals only grow, so the larger of two reports is the later one, whichever arrived first. */
const later = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? (a ?? b) : Math.max(a, b);

/** `before` is what the task has counted for this turn so far, and undefined if the turn is new. */
function withTurnCost(task: Task, before: number | null | undefined, after: number | null): Task {
  const growth = addCosts(after, before ? -before : null);
  const turnsWithoutCost = (task.turnsWithoutCost ?? 0) + Number(after === null) - Number(before === null);
  return { ...task, costUsd: addCosts(task.costUsd, growth), turnsWithoutCost };
}

function countTurn({ data, directory, now }: Transaction, id: string, delivery: Delivery, usage: TurnUsage): void {
  const { to: agent, chain } = delivery;
  const stored = data.countedTurns.get(id);
  const before = stored ?? {
    ...{ id, agent, owner: personOf(directory, agent), person: personOf(directory, chain.origin) },
    ...(chain.token && { byToken: chain.token }),
    ...{ task: delivery.task, at: Math.floor(now), ...UNKNOWN_USAGE },
  };
  const [tokens, costUsd] = [later(before.tokens, usage.tokens), later(before.costUsd, usage.costUsd)];
  if (stored && tokens === stored.tokens && costUsd === stored.costUsd) return;
  data.countedTurns.put({ ...before, tokens, costUsd });

  const task = costUsd === stored?.costUsd ? undefined : data.tasks.get(delivery.task);
  if (task) data.tasks.put(withTurnCost(task, stored?.costUsd, costUsd));
}

/** Takes a host's report on one of its agents' attempts, also after that attempt has lost its claim. */
export function recordUsage(
  tx: Transaction,
  { usage, ...turn }: TurnRef & { usage?: TurnUsage },
  isOwnAgent: (pubkey: string) => boolean,
): void {
  if (!usage) return;
  const delivery = tx.data.deliveries.get(turn.delivery);
  if (delivery && isOwnAgent(delivery.to) && turn.attempt <= delivery.attempt)
    countTurn(tx, idOf(turn), delivery, usage);
}

/**
 * Outside agents and terminal chats report nothing, so each ask that one starts on is a turn. If it answers with no
 * sign of having started, the answer is the turn, since one message can answer several asks.
 */
export const countUnhostedTurns: LedgerListener = (tx, { changes }) => {
  for (const { delivery } of changes) {
    const { id, recipientType, state, attempt, answer } = delivery;
    if (recipientType !== 'outside' && recipientType !== 'chat') continue;
    if (state === 'working') countTurn(tx, idOf({ delivery: id, attempt }), delivery, UNKNOWN_USAGE);
    else if (state === 'answered' && attempt === 0 && answer) countTurn(tx, answer, delivery, UNKNOWN_USAGE);
  }
};
