// Adds a receipt to the log for each change to a delivery, and hints the hosts that need to know.

import type { DeliveryChange } from '../../../ledger/notices.ts';
import type { Receipt } from '../../../protocol/delivery.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';

function issueReceipt(tx: Transaction, { delivery, notice, verdict }: DeliveryChange): void {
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
    verdict,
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

export const issueReceipts: LedgerListener = (tx, { changes }) => {
  for (const change of changes) issueReceipt(tx, change);
};

/** Sends a hint to the host of each agent that may now have something to start or stop. */
export const hintHosts: LedgerListener = (tx, { changes }) => {
  for (const { to, state, reason, recipientType } of changes.map(({ delivery }) => delivery)) {
    if (state === 'working' || (reason === 'busy' && recipientType !== 'chat')) continue;
    const agent = tx.directory.identities.get(to);
    for (const host of agent?.type === 'agent' ? agent.hosts : []) tx.hintHost(host);
  }
};
