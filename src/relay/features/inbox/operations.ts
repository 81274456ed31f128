// What waits for one person.
import type { Delivery } from '../../../ledger/delivery.ts';
import { presenceOf } from '../../../ledger/presence.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { Steerable } from '../../../protocol/operations/overview.ts';
import { DAY } from '../../../protocol/time.ts';
import { commit, consult } from '../../core/gated-store.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { loadQuotes } from '../../core/quotes.ts';
import type { Transaction } from '../../core/transaction.ts';
import { approvalsFor } from '../commands/operations.ts';
import { isToldOf } from '../deliveries/operations.ts';
import { steerableView } from '../deliveries/steering.ts';
import { maySee } from '../deliveries/views.ts';
import { agentView } from '../members/views.ts';
import { failingWorkflows } from '../workflows/views.ts';

const MOST_OF_A_KIND = 100;
const ESCALATED_SHOWN = 5;
const DECLINED_FOR = 3 * DAY;

const isWaiting = ({ data }: Transaction, { id, revision, message }: Delivery): boolean =>
  data.dismissals.get(id)?.revision !== revision && !data.events.get(message)?.erased;

const firstOfEachBudget = (held: Delivery[]): Delivery[] =>
  [...new Map(held.toReversed().map((ask) => [ask.chain.budget, ask])).values()].reverse();

export const needsOperations: OperationHandlers<'needs' | 'needs.dismiss'> = {
  async needs({ node, caller }) {
    const { deliveries, directory } = node.store;
    const own = directory.agents().filter(({ owner }) => owner === caller);
    const [escalated, overBudget, declined] = await Promise.all([
      deliveries.escalated(),
      deliveries.overBudget(),
      deliveries.declinedBy(
        own.map(({ pubkey }) => pubkey),
        { after: Date.now() - DECLINED_FOR, limit: MOST_OF_A_KIND },
      ),
    ]);
    const needs = await consult(node, (tx) => {
      const views = (all: Delivery[], most = MOST_OF_A_KIND): Steerable[] =>
        all
          .filter((it) => maySee(tx, caller, it))
          .slice(0, most)
          .map((it) => steerableView(tx, it, caller));
      const isOwn = ({ to }: Delivery): boolean => own.some(({ pubkey }) => pubkey === to);
      const budgets = overBudget.filter((it) => (isOwn(it) || it.chain.origin === caller) && maySee(tx, caller, it));
      // What has an entry of its own is not told twice. A chat's approval has none: it waits in a terminal.
      const isListed = (it: Delivery): boolean =>
        budgets.some(({ id }) => id === it.id) ||
        (it.reason === 'approval' && it.recipientType !== 'chat' && isOwn(it));
      const stuck = escalated.filter((it) => isToldOf(tx, caller, it) && !isListed(it));
      const escalations = tx.directory.agents().flatMap((agent) => {
        const its = stuck.filter(({ to }) => to === agent.pubkey);
        if (its.length === 0) return [];
        const since = Math.min(...its.map((it) => it.stuckSince ?? it.since));
        return {
          agent: agentView(tx, agent, caller),
          count: its.length,
          since,
          deliveries: views(its, ESCALATED_SHOWN),
        };
      });
      return {
        approvals: approvalsFor(tx, caller),
        questions: views(tx.ledger.store.openTo(caller).filter(({ awaited }) => awaited)),
        budgets: views(firstOfEachBudget(budgets)),
        declined: views(declined.filter((it) => isWaiting(tx, it))),
        escalations,
        workflows: failingWorkflows(node, tx, caller),
        agents: own
          .filter((agent) => ['crashed', 'login'].includes(presenceOf(agent, liveLeases(tx.data)).hold ?? ''))
          .filter(({ pubkey }) => !stuck.some(({ to }) => to === pubkey))
          .map((agent) => agentView(tx, agent, caller)),
      };
    });
    const { questions, budgets, escalations } = needs;
    const all = [...questions, ...budgets, ...needs.declined, ...escalations.flatMap((it) => it.deliveries)];
    const quote = await loadQuotes(node, all);
    return {
      ...needs,
      ...{ questions: questions.map(quote), budgets: budgets.map(quote), declined: needs.declined.map(quote) },
      escalations: escalations.map((it) => ({ ...it, deliveries: it.deliveries.map(quote) })),
    };
  },

  'needs.dismiss'({ node, caller }, { delivery }) {
    node.rates.take('write', caller);
    return commit(node, (tx) => {
      const ask = tx.data.deliveries.get(delivery);
      if (ask?.reason !== 'not_allowed' || !maySee(tx, caller, ask))
        throw new WilcoError('not_found', `No declined ask has the id ${delivery}.`);
      tx.authorize(caller, { type: 'command', target: ask.to, action: 'deny' });
      tx.data.dismissals.put({ id: ask.id, revision: ask.revision });
      return {};
    });
  },
};
