import type { Change } from '../../ledger/notices.ts';
import type { Receipt } from '../../protocol/delivery.ts';
import { Kind } from '../../protocol/kinds.ts';
import { Desk } from './transaction.ts';
import { recordChanges } from '../features/agents/history.ts';
import type { RelayNode } from './node.ts';
import { postNotice } from '../features/deliveries/notices.ts';
import { queueNews } from '../features/notifiers/notifications.ts';

function issueReceipt(desk: Desk, { delivery, notice }: Change): void {
  const { id, message, channel, to, purpose, state, reason, attempt, revision, answer } = delivery;
  const receipt: Receipt = {
    id,
    message,
    to: desk.directory.nameOf(to),
    purpose,
    state,
    reason,
    attempt,
    revision,
    at: desk.now,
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
  desk.issue({ kind: Kind.receipt, tags, content: JSON.stringify(receipt) }, { channel, target: message });
}

/** Brings the ledger to rest, and records what that took: receipts, notices, and hints to hosts. */
export function settle(desk: Desk): Change[] {
  const { changes, notices } = desk.ledger.settle();
  for (const change of changes) {
    issueReceipt(desk, change);
    queueNews(desk, change);
    const { to, state, reason, taker } = change.delivery;
    if (state === 'working' || (reason === 'busy' && taker !== 'chat')) continue;
    const agent = desk.directory.identities.get(to);
    for (const host of agent?.type === 'agent' ? agent.hosts : []) desk.hintHost(host);
  }
  for (const notice of notices) postNotice(desk, notice);
  recordChanges(desk, changes);
  return changes;
}

/** Runs a decision in the writer. It commits together with all that the ledger makes of it. */
export async function commit<Result>(node: RelayNode, decide: (desk: Desk) => Result): Promise<Result> {
  const { result, changes } = await node.store.write((facts) => {
    const desk = new Desk(facts, node);
    return { result: decide(desk), changes: settle(desk) };
  });
  node.metrics?.noteChanges(changes);
  return result;
}

/** Runs a decision whose changes, if it makes any, are thrown away. */
export const consult = <Result>(node: RelayNode, look: (desk: Desk) => Result): Promise<Result> =>
  node.store.read((facts) => look(new Desk(facts, node)));
