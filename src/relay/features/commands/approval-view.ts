// A request for approval, as the agent's owner sees it. Of a channel that they cannot read, they get only the request.
import type { Approval, Delivery } from '../../../ledger/delivery.ts';
import { workOf } from '../../../ledger/turns.ts';
import type { ApprovalView } from '../../../protocol/approvals.ts';
import { type Channel, isSolo } from '../../../protocol/directory.ts';
import { namesOf } from '../../../protocol/display-names.ts';
import { exactRule } from '../../../protocol/rules.ts';
import { findAsk } from '../../core/find-ask.ts';
import type { Transaction } from '../../core/transaction.ts';
import { maySeeDelivery } from '../deliveries/views.ts';

function describeChannel(channel: Channel | undefined, isReadable: boolean): string {
  if (channel?.type === 'dm') return 'a DM';
  if (channel && isSolo(channel)) return 'a Solo chat';
  return channel && isReadable ? `#${channel.name}` : 'a private channel';
}

export function approvalView(
  tx: Transaction,
  delivery: Delivery,
  { id, command, since, details }: Approval,
  owner: string,
): ApprovalView {
  const { directory } = tx;
  const work = findAsk(tx, delivery) ?? workOf(tx.ledger.store, delivery);
  const isAsk = work.purpose === 'ask';
  const isReadable = maySeeDelivery(tx, owner, work);
  return {
    id,
    agent: directory.nameOf(delivery.to),
    delivery: delivery.id,
    kind: details?.kind ?? 'command',
    command,
    directory: details?.directory ?? null,
    ...namesOf(directory, { requestedBy: isAsk ? work.from : work.chain.origin, origin: work.chain.origin }),
    where: describeChannel(directory.channels.get(work.channel), isReadable),
    workflow: details?.workflow ?? null,
    external: delivery.chain.external ?? null,
    request: details?.request ?? null,
    message: isAsk && isReadable ? work.message : null,
    rule: details?.rule ?? exactRule(command),
    since,
    deniedAt: since + tx.timers.approval,
  };
}
