// The operations that list what is waiting for a person, or is stuck.
import type { Delivery } from '../../../ledger/delivery.ts';
import { isVisibleToRecipient } from '../../../ledger/inference.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { SteerableDelivery } from '../../../protocol/operations/deliveries.ts';
import type { Output } from '../../../protocol/operations/index.ts';
import { DAY } from '../../../protocol/time.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { loadQuotes } from '../../core/quotes.ts';
import { firstThatFit } from '../../core/reply-size.ts';
import type { Transaction } from '../../core/transaction.ts';
import { steerableView } from '../deliveries/steering.ts';
import { deliveryViews, maySeeDelivery } from '../deliveries/views.ts';
import { agentView } from '../members/views.ts';
import { loadTasksToReview } from '../tasks/lists.ts';
import { loadFailingWorkflows } from '../workflows/views.ts';
import { concernedAs, findWaitingItems, groupByAgent, loadEscalated, MAX_PER_SECTION } from './waiting.ts';

type WaitingWork = Pick<Output<'needs'>, 'tasks' | 'workflows'>;

const MAX_LISTED = 1000;
const DECLINED_SHOWN_MS = 3 * DAY;

const isUndismissed = ({ data }: Transaction, { id, revision, message }: Delivery): boolean =>
  data.dismissals.get(id)?.revision !== revision && !data.events.get(message)?.erased;

const firstOfEachBudget = (held: Delivery[]): Delivery[] =>
  [...new Map(held.toReversed().map((ask) => [ask.chain.budget, ask])).values()].reverse();

async function inbox(call: Call): Promise<Omit<Output<'inbox'>, keyof WaitingWork>> {
  const { node, caller } = call;
  const act = { type: 'readOwn' } as const;
  const { deliveries } = node.store.query(caller, act);
  const [{ samples, queues }, toPerson] = await Promise.all([
    loadEscalated(call),
    node.store.directory.agent(caller) ? null : deliveries.visibleTo(caller, MAX_LISTED),
  ]);
  const found = await node.store.read(caller, act, (tx) => {
    // An agent acts on an ask and its results together, so they must be of one commit. Its queue has a limit.
    const open = toPerson ?? tx.ledger.store.openTo(caller).filter(isVisibleToRecipient).slice(0, MAX_LISTED);
    const { escalated, agents, ...rest } = findWaitingItems(call, tx, samples);
    return {
      ...rest,
      deliveries: firstThatFit(deliveryViews(tx, open, caller)),
      agents: firstThatFit(agents.map((agent) => agentView(tx, agent, caller, queues.get(agent.pubkey)))),
      escalations: firstThatFit(
        groupByAgent(tx, caller, escalated).map((group) => ({
          ...group,
          agent: tx.directory.nameOf(group.agent),
          deliveries: deliveryViews(tx, group.deliveries, caller),
        })),
      ),
    };
  });
  return { ...found, deliveries: found.deliveries.map(await loadQuotes(call, found.deliveries)) };
}

async function needs(call: Call): Promise<Omit<Output<'needs'>, keyof WaitingWork>> {
  const { node, caller } = call;
  const act = { type: 'readOwn' } as const;
  const { deliveries, stuck } = node.store.query(caller, act);
  const concerned = concernedAs(call);
  const [{ samples, queues }, overBudget, toPerson, declined] = await Promise.all([
    loadEscalated(call),
    stuck.overBudget(concerned),
    deliveries.questionsTo(caller, MAX_PER_SECTION),
    deliveries.declinedBy(concerned.agents, { after: node.store.now() - DECLINED_SHOWN_MS, limit: MAX_PER_SECTION }),
  ]);
  const found = await node.store.read(caller, act, (tx) => {
    const { escalated, agents, ...rest } = findWaitingItems(call, tx, samples);
    const views = (all: Delivery[]): SteerableDelivery[] =>
      firstThatFit(
        all
          .filter((it) => maySeeDelivery(tx, caller, it))
          .slice(0, MAX_PER_SECTION)
          .map((it) => steerableView(tx, it, caller)),
      );
    const isOwn = ({ to }: Delivery): boolean => tx.directory.agent(to)?.owner === caller;
    const budgets = overBudget.filter((it) => maySeeDelivery(tx, caller, it));
    const toAgent = tx.directory.agent(caller) && tx.ledger.store.openTo(caller).filter(({ awaited }) => awaited);
    // Avoids listing anything twice. A chat's approval is not in `approvals`, because it waits in a terminal.
    const isListedElsewhere = (it: Delivery): boolean =>
      (it.hold === 'budget' && maySeeDelivery(tx, caller, it)) ||
      (it.reason === 'question' && rest.runtimeQuestions.some(({ delivery }) => delivery === it.claim?.turn)) ||
      (it.reason === 'approval' && it.recipientType !== 'chat' && isOwn(it));
    const groups = groupByAgent(
      tx,
      caller,
      escalated.filter(({ delivery }) => !isListedElsewhere(delivery)),
    );
    return {
      ...rest,
      questions: views(toAgent ?? toPerson),
      budgets: views(firstOfEachBudget(budgets)),
      declined: views(declined.filter((it) => isUndismissed(tx, it))),
      escalations: firstThatFit(
        groups.flatMap((group) => {
          const agent = tx.directory.agent(group.agent);
          return agent
            ? {
                ...group,
                agent: agentView(tx, agent, caller, queues.get(agent.pubkey)),
                deliveries: views(group.deliveries),
              }
            : [];
        }),
      ),
      agents: firstThatFit(
        agents
          .filter(({ pubkey }) => !groups.some(({ agent }) => agent === pubkey))
          .map((agent) => agentView(tx, agent, caller, queues.get(agent.pubkey))),
      ),
    };
  });
  const { questions, budgets, escalations } = found;
  const escalatedViews = escalations.flatMap((group) => group.deliveries);
  const quote = await loadQuotes(call, [...questions, ...budgets, ...found.declined, ...escalatedViews]);
  return {
    ...found,
    questions: questions.map(quote),
    budgets: budgets.map(quote),
    declined: found.declined.map(quote),
    escalations: escalations.map((group) => ({ ...group, deliveries: group.deliveries.map(quote) })),
  };
}

async function withWaitingWork<Items>(call: Call, items: Promise<Items>): Promise<Items & WaitingWork> {
  const [found, tasks, workflows] = await Promise.all([items, loadTasksToReview(call), loadFailingWorkflows(call)]);
  return { ...found, tasks, workflows };
}

function findDeclined(tx: Transaction, caller: string, id: string): Delivery {
  const ask = tx.data.deliveries.get(id);
  if (ask?.reason === 'not_allowed' && maySeeDelivery(tx, caller, ask)) return ask;
  throw new WilcoError('not_found', `No declined ask has the id ${id}.`);
}

export const inboxHandlers: OperationHandlers<'inbox' | 'needs' | 'needs.dismiss' | 'deliveries.stuck'> = {
  inbox: (call) => withWaitingWork(call, inbox(call)),
  needs: (call) => withWaitingWork(call, needs(call)),

  'needs.dismiss'({ node, caller }, { delivery: id }) {
    node.rates.take('write', caller);
    return node.store.write(
      caller,
      (tx) => ({ type: 'dismiss', agent: findDeclined(tx, caller, id).to }),
      (tx) => {
        tx.data.dismissals.put({ id, revision: findDeclined(tx, caller, id).revision });
        return {};
      },
    );
  },

  async 'deliveries.stuck'(call) {
    const { node, caller } = call;
    const act = { type: 'readOwn' } as const;
    const stuck = await node.store.query(caller, act).stuck.oldest(concernedAs(call), MAX_LISTED);
    return node.store.read(caller, act, (tx) => {
      const withAgents = stuck.filter(({ to }) => tx.directory.agent(to));
      return firstThatFit(deliveryViews(tx, withAgents, caller));
    });
  },
};
