// The operations that read commands and approval requests.
import { sortBySeq, waitingApprovals } from '../../../ledger/delivery.ts';
import type { ApprovalView } from '../../../protocol/approvals.ts';
import { didYouMean } from '../../../protocol/did-you-mean.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { firstThatFit } from '../../core/reply-size.ts';
import type { Transaction } from '../../core/transaction.ts';
import { approvalView } from './approval-view.ts';

export function approvalsFor(tx: Transaction, owner: string): ApprovalView[] {
  const { data, directory } = tx;
  const turns = directory
    .findAgents(`agentOf:${owner}`)
    .flatMap(({ pubkey }) =>
      sortBySeq(data.deliveries.where('working_for', pubkey)).filter(({ id, claim }) => claim?.turn === id),
    );
  return turns.flatMap((delivery) =>
    waitingApprovals(delivery).map((approval) => approvalView(tx, delivery, approval, owner)),
  );
}

export const commandHandlers: OperationHandlers<'commands.get' | 'approvals.list' | 'approvals.get'> = {
  'commands.get': ({ node, caller }, { id }) =>
    node.store.read(caller, { type: 'readOwn' }, ({ data, directory }) => {
      const command = data.commands.get(id);
      if (!command || ![command.owner, directory.accountOf(command.event.pubkey)].includes(caller)) {
        throw new WilcoError('not_found', `You have sent no command with the id ${id} in the last hour.`);
      }
      return { state: command.state, error: command.error, result: command.result };
    }),

  'approvals.list': ({ node, caller }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) => firstThatFit(approvalsFor(tx, caller))),

  async 'approvals.get'({ node, caller }, { id }) {
    const all = await node.store.read(caller, { type: 'readOwn' }, (tx) => approvalsFor(tx, caller));
    const [found, ...others] = all.filter((approval) => approval.id.startsWith(id.toLowerCase()));
    if (others.length > 0)
      throw new WilcoError('user_error', `Several requests begin with ${id}. Give more of the id.`);
    if (found) return found;
    const nearest = didYouMean(
      id,
      all.map((approval) => shortId(approval.id)),
    );
    throw new WilcoError(
      'not_found',
      `You have no pending request with the id ${id}.${nearest} Run \`wilco approvals\` to list pending requests.`,
    );
  },
};
