// What people and agents can do to a delivery: retry, cancel, resume and ack.

import type { z } from 'zod';
import { type Delivery, deliveryId } from '../../../ledger/delivery.ts';
import { canHandOver, steeringRules, usefulSteering } from '../../../ledger/steering.ts';
import type { Act } from '../../../policy/act.ts';
import { gate } from '../../../policy/gate.ts';
import { isConsent } from '../../../protocol/control.ts';
import { isBad, isOpen, type Steering } from '../../../protocol/delivery.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { explain, shortId } from '../../../protocol/explain.ts';
import type { SteerableDelivery } from '../../../protocol/operations/deliveries.ts';
import type { Output, operations } from '../../../protocol/operations/index.ts';
import { applyEvent, checkEvent } from '../../core/ingest.ts';
import { type FoundId, findAgent, findId } from '../../core/lookup.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { utcClock } from './notices.ts';
import { deliveriesForId } from './operations.ts';
import { deliveryView, deliveryViews, maySeeDelivery } from './views.ts';

/** A call's input other than the id. Only `retry` takes more. */
type SteeringOptions = Partial<Omit<z.output<(typeof operations)['retry']['input']>, 'id'>>;

function handOver(tx: Transaction, ask: Delivery, caller: string, name: string): void {
  const agent = findAgent(tx.directory, name);
  const existing = tx.data.deliveries.get(deliveryId(ask.message, agent.pubkey));
  if (agent.pubkey === ask.from) throw new WilcoError('user_error', `${agent.name} sent this ask. Name another agent.`);
  if (existing && (existing === ask || !isBad(existing.state))) {
    throw new WilcoError(
      'conflict',
      `This message is already ${existing.state} with ${agent.name}. Name another agent.`,
    );
  }
  tx.ledger.handOver(ask, agent.pubkey, {
    by: caller,
    detail: `${tx.directory.nameOf(caller)} handed it to ${agent.name}`,
  });
}

function retry(tx: Transaction, delivery: Delivery, caller: string, { to, consents = [] }: SteeringOptions): void {
  if (tx.data.events.get(delivery.message)?.erased && delivery.purpose !== 'result') {
    throw new WilcoError('conflict', `Message ${shortId(delivery.message)} was deleted. Send a new one.`);
  }
  const refusedAnswer = tx.data.keptAnswers.get(delivery.id)?.event;
  const isOwner = tx.directory.agent(delivery.to)?.owner === caller;
  const owner = tx.directory.currentKey(caller);
  const consent = consents.find((event) => isOwner && isConsent(event, { owner, delivery: delivery.id }));
  if (to !== undefined) handOver(tx, delivery, caller, to);
  else if (refusedAnswer) applyEvent(tx, refusedAnswer.pubkey, refusedAnswer, delivery.id);
  else if (isBad(delivery.state)) tx.ledger.reopen(delivery, caller, consent);
  else tx.ledger.apply(delivery.id, { type: 'unhold' });
}

const actions: Record<
  Steering,
  (tx: Transaction, delivery: Delivery, caller: string, options: SteeringOptions) => void
> = {
  retry,
  cancel: (tx, { id }, caller) => tx.ledger.cancel(id, 'by_request', `${tx.directory.nameOf(caller)} cancelled it`),
  resume: (tx, { chain }) => tx.ledger.resume(chain.budget),
  ack: (tx, { id }) => void tx.ledger.apply(id, { type: 'ack' }),
};

/** A delivery's view, with the actions that the viewer can take on it. */
export function steerableView(tx: Transaction, delivery: Delivery, viewer: string): SteerableDelivery {
  const isOwner = tx.directory.agent(delivery.to)?.owner === viewer;
  const may = usefulSteering(tx.ledger, delivery, { isOwner }).filter(
    (verb) => !gate(tx.directory, viewer, { type: 'steer', verb, delivery }),
  );
  return { ...deliveryView(tx, delivery, viewer), awaited: delivery.awaited, may };
}

function nothingToDoError(tx: Transaction, verb: Steering, deliveries: Delivery[], caller: string): WilcoError {
  const states = deliveries.map((delivery) => {
    const view = deliveryView(tx, delivery, caller);
    const { cause, fix } = explain(view, utcClock(tx.now));
    return isOpen(view.state)
      ? `@${view.to} is ${view.state}: ${cause}.${fix ? ` ${fix}` : ''}`
      : `@${view.to} is already ${view.state}.`;
  });
  return new WilcoError(
    'conflict',
    `There is nothing to ${verb}. ${states.join(' ') || 'That message has no deliveries.'}`,
  );
}

/**
 * The named deliveries that the caller may steer. If there are none, returns the first that the caller can see, so that
 * the gate can say why it refuses.
 */
function findTargets(tx: Transaction, verb: Steering, found: FoundId, caller: string): [Delivery, ...Delivery[]] {
  const visible = deliveriesForId(tx, found).filter((delivery) => maySeeDelivery(tx, caller, delivery));
  const allowed = visible.filter((delivery) => !gate(tx.directory, caller, { type: 'steer', verb, delivery }));
  const [first = visible[0], ...rest] = allowed;
  if (!first) throw nothingToDoError(tx, verb, [], caller);
  return [first, ...rest];
}

function applySteering(
  tx: Transaction,
  verb: Steering,
  found: FoundId,
  caller: string,
  options: SteeringOptions,
): void {
  const { applies, isDone } = steeringRules[verb];
  const targets = findTargets(tx, verb, found, caller);
  const chosen = targets.filter((delivery) =>
    options.to === undefined ? applies(tx.ledger, delivery) : canHandOver(delivery),
  );
  if (chosen.length === 0 && !targets.some(isDone)) throw nothingToDoError(tx, verb, targets, caller);
  if (options.to !== undefined && chosen.length > 1) {
    throw new WilcoError(
      'user_error',
      `That message has several asks. Give the id of the ask to hand over. Run \`wilco why ${shortId(found.id)} --json\` to see their ids.`,
    );
  }
  // A chain is resumed only once, even if the message has several deliveries in it.
  const distinct = new Map(
    chosen.map((delivery) => [verb === 'resume' ? delivery.chain.budget : delivery.id, delivery]),
  );
  for (const delivery of distinct.values()) actions[verb](tx, delivery, caller, options);
  tx.flushLedger();
}

const steeringHandler =
  (verb: Steering) =>
  async (call: Call, { id, ...options }: SteeringOptions & { id: string }): Promise<Output<Steering>> => {
    const { node, caller } = call;
    node.rates.take('write', caller);
    await Promise.all((options.consents ?? []).map((event) => checkEvent(node, caller, event)));
    const found = await findId(call, id);
    const act = (tx: Transaction): Act => ({ type: 'steer', verb, delivery: findTargets(tx, verb, found, caller)[0] });
    return node.store.write(caller, act, (tx) => {
      applySteering(tx, verb, found, caller, options);
      const deliveries = deliveriesForId(tx, options.to ? { ...found, delivery: null } : found);
      return { id: found.id, deliveries: deliveryViews(tx, deliveries, caller) };
    });
  };

export const steeringHandlers: OperationHandlers<Steering> = {
  retry: steeringHandler('retry'),
  cancel: steeringHandler('cancel'),
  resume: steeringHandler('resume'),
  ack: steeringHandler('ack'),
};
