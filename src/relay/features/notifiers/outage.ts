// Tells the keeper whom to notify if the relay stays down. The owner's key need not be on the relay's machine.
import { notAuthorized } from '../../../policy/refusals.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { isSameSecret } from '../../http/request.ts';
import { notifiersOf, targetOf } from './queue.ts';

export const outageHandlers: OperationHandlers<'notifiers.forOutage'> = {
  'notifiers.forOutage'({ node, caller }, { operator, secret }) {
    // The workspace's key is not enough, because a machine that ran the relay before has it too.
    if (caller !== node.pubkey || !isSameSecret(secret, node.localSecret))
      throw notAuthorized("Only the relay's keeper can read other people's notifiers.");
    return node.store.readAsRelay((tx) => {
      const people = new Set([operator && tx.directory.accountOf(operator), tx.directory.workspaceOwner()?.pubkey]);
      const notifiers = [...people].flatMap((person) => (person ? notifiersOf(tx, person) : []));
      // Two people may have the same address, such as that of a team's channel.
      return [...new Map(notifiers.map((notifier) => [notifier.url, targetOf(tx, notifier)])).values()];
    });
  },
};
