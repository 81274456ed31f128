import type { Change } from '../../ledger/notices.ts';
import type { Receipt } from '../../protocol/delivery.ts';
import { Kind } from '../../protocol/kinds.ts';
import { recordChanges } from '../features/agents/history.ts';
import { postNotice } from '../features/deliveries/notices.ts';
import { queueNotifications } from '../features/notifiers/notifications.ts';
import type { RelayNode } from './node.ts';
import { Transaction } from './transaction.ts';

function issueReceipt(tx: Transaction, { delivery, notice }: Change): void {
  const { id, message, channel, to, purpose, state, reason, attempt, revision, answer } = delivery;
  const receipt: Receipt = {
    id,
    message,
    to: tx.directory.nameOf(to),
    purpose,
    state,
    reason,
    attempt,
    revision,
    at: tx.now,
    notice,
    answer,
  };
  const tags = [
    ['h', channel],
    ['e', message],
    ['p', to],
    ['c', delivery.chain.id],
    ['delivery', id],
  ];
  tx.appendRelayEvent({ kind: Kind.receipt, tags, content: JSON.stringify(receipt) }, { channel, target: message });
}

/** Brings the ledger to rest, and records what that took: receipts, notices, and hints to hosts. */
export function flushLedger(tx: Transaction): Change[] {
  const { changes, notices } = tx.ledger.flush();
  for (const change of changes) {
    issueReceipt(tx, change);
    queueNotifications(tx, change);
    const { to, state, reason, recipientType } = change.delivery;
    if (state === 'working' || (reason === 'busy' && recipientType !== 'chat')) continue;
    const agent = tx.directory.identities.get(to);
    for (const host of agent?.type === 'agent' ? agent.hosts : []) tx.hintHost(host);
  }
  for (const notice of notices) postNotice(tx, notice);
  recordChanges(tx, changes);
  return changes;
}

/** Runs a decision in the writer. It commits together with all that the ledger makes of it. */
export async function commit<Result>(node: RelayNode, decide: (tx: Transaction) => Result): Promise<Result> {
  const { result, changes } = await node.store.write((data) => {
    const tx = new Transaction(data, node);
    return { result: decide(tx), changes: flushLedger(tx) };
  });
  node.metrics?.noteChanges(changes);
  return result;
}

/** Runs a decision whose changes, if it makes any, are thrown away. */
export const consult = <Result>(node: RelayNode, look: (tx: Transaction) => Result): Promise<Result> =>
  node.store.read((data) => look(new Transaction(data, node)));
