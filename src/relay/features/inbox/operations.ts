// What waits for one person.
import type { Delivery } from '../../../ledger/delivery.ts';
import { presenceOf } from '../../../ledger/presence.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { Steerable } from '../../../protocol/operations/overview.ts';
import { DAY } from '../../../protocol/time.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import { commit, consult } from '../../core/gated-store.ts';
import type { Desk } from '../../core/transaction.ts';
import { maySee } from '../deliveries/views.ts';
import { agentView } from '../members/views.ts';
import { failingWorkflows } from '../workflows/views.ts';
import { approvalsFor } from '../commands/operations.ts';
import { isToldOf } from '../deliveries/operations.ts';
import { quoting } from '../../core/quotes.ts';
import type { Serve } from '../../core/operation.ts';
import { steerableView } from '../deliveries/steering.ts';

const MOST_OF_A_KIND = 100;
const ESCALATED_SHOWN = 5;
const DECLINED_FOR = 3 * DAY;

const isWaiting = ({ facts }: Desk, { id, revision, message }: Delivery): boolean =>
  facts.dismissals.get(id)?.revision !== revision && !facts.events.get(message)?.erased;

const firstOfEachBudget = (held: Delivery[]): Delivery[] =>
  [...new Map(held.toReversed().map((ask) => [ask.chain.budget, ask])).values()].reverse();

export const needsOperations: Serve<'needs' | 'needs.dismiss'> = {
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
    const needs = await consult(node, (desk) => {
      const views = (all: Delivery[], most = MOST_OF_A_KIND): Steerable[] =>
        all
          .filter((it) => maySee(desk, caller, it))
          .slice(0, most)
          .map((it) => steerableView(desk, it, caller));
      const isOwn = ({ to }: Delivery): boolean => own.some(({ pubkey }) => pubkey === to);
      const budgets = overBudget.filter((it) => (isOwn(it) || it.chain.origin === caller) && maySee(desk, caller, it));
      // What has an entry of its own is not told twice. A chat's approval has none: it waits in a terminal.
      const isListed = (it: Delivery): boolean =>
        budgets.some(({ id }) => id === it.id) || (it.reason === 'approval' && it.taker !== 'chat' && isOwn(it));
      const stuck = escalated.filter((it) => isToldOf(desk, caller, it) && !isListed(it));
      const escalations = desk.directory.agents().flatMap((agent) => {
        const its = stuck.filter(({ to }) => to === agent.pubkey);
        if (its.length === 0) return [];
        const since = Math.min(...its.map((it) => it.stuckSince ?? it.since));
        return {
          agent: agentView(desk, agent, caller),
          count: its.length,
          since,
          deliveries: views(its, ESCALATED_SHOWN),
        };
      });
      return {
        approvals: approvalsFor(desk, caller),
        questions: views(desk.ledger.books.openTo(caller).filter(({ awaited }) => awaited)),
        budgets: views(firstOfEachBudget(budgets)),
        declined: views(declined.filter((it) => isWaiting(desk, it))),
        escalations,
        workflows: failingWorkflows(node, desk, caller),
        agents: own
          .filter((agent) => ['crashed', 'login'].includes(presenceOf(agent, liveLeases(desk.facts)).hold ?? ''))
          .filter(({ pubkey }) => !stuck.some(({ to }) => to === pubkey))
          .map((agent) => agentView(desk, agent, caller)),
      };
    });
    const { questions, budgets, escalations } = needs;
    const all = [...questions, ...budgets, ...needs.declined, ...escalations.flatMap((it) => it.deliveries)];
    const quote = await quoting(node, all);
    return {
      ...needs,
      ...{ questions: questions.map(quote), budgets: budgets.map(quote), declined: needs.declined.map(quote) },
      escalations: escalations.map((it) => ({ ...it, deliveries: it.deliveries.map(quote) })),
    };
  },

  'needs.dismiss'({ node, caller }, { delivery }) {
    node.rates.take('write', caller);
    return commit(node, (desk) => {
      const ask = desk.facts.deliveries.get(delivery);
      if (ask?.reason !== 'not_allowed' || !maySee(desk, caller, ask))
        throw new WilcoError('not_found', `No declined ask has the id ${delivery}.`);
      desk.allow(caller, { type: 'command', target: ask.to, action: 'deny' });
      desk.facts.dismissals.put({ id: ask.id, revision: ask.revision });
      return {};
    });
  },
};
