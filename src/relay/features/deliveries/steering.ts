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
import type { Steerable } from '../../../protocol/operations/deliveries.ts';
import type { Output, operations } from '../../../protocol/operations/index.ts';
import { applyEvent, checkEvent } from '../../core/ingest.ts';
import { type FoundId, findAgent, findId } from '../../core/lookup.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { utcClock } from './notices.ts';
import { deliveriesFound } from './operations.ts';
import { deliveryView, deliveryViews, maySee } from './views.ts';

/** What a call gives beside the id. Only `retry` takes more. */
type Extras = Partial<Omit<z.output<(typeof operations)['retry']['input']>, 'id'>>;

function handOver(tx: Transaction, ask: Delivery, caller: string, name: string): void {
  const agent = findAgent(tx.directory, name);
  const theirs = tx.data.deliveries.get(deliveryId(ask.message, agent.pubkey));
  if (agent.pubkey === ask.from) throw new WilcoError('user_error', `${agent.name} sent this ask. Name another agent.`);
  if (theirs && (theirs === ask || !isBad(theirs.state))) {
    throw new WilcoError('conflict', `This message is already ${theirs.state} with ${agent.name}. Name another agent.`);
  }
  tx.ledger.handOver(ask, agent.pubkey, {
    by: caller,
    detail: `${tx.directory.nameOf(caller)} handed it to ${agent.name}`,
  });
}

function retry(tx: Transaction, delivery: Delivery, caller: string, { to, consents = [] }: Extras): void {
  if (tx.data.events.get(delivery.message)?.erased && delivery.purpose !== 'result') {
    throw new WilcoError('conflict', `Message ${shortId(delivery.message)} was deleted. Send a new one.`);
  }
  const signed = tx.data.keptAnswers.get(delivery.id)?.event;
  const owner = tx.directory.agent(delivery.to)?.owner ?? '';
  const consent = consents.find((event) => owner === caller && isConsent(event, { owner, delivery: delivery.id }));
  if (to !== undefined) handOver(tx, delivery, caller, to);
  else if (signed) applyEvent(tx, signed.pubkey, signed, delivery.id);
  else if (isBad(delivery.state)) tx.ledger.reopen(delivery, caller, consent);
  else tx.ledger.apply(delivery.id, { type: 'unhold' });
}

const actions: Record<Steering, (tx: Transaction, delivery: Delivery, caller: string, extras: Extras) => void> = {
  retry,
  cancel: (tx, { id }, caller) => tx.ledger.cancel(id, 'by_request', `${tx.directory.nameOf(caller)} cancelled it`),
  resume: (tx, { chain }) => tx.ledger.resume(chain.budget),
  ack: (tx, { id }) => void tx.ledger.apply(id, { type: 'ack' }),
};

/** A delivery with what the viewer can do to it. */
export function steerableView(tx: Transaction, delivery: Delivery, viewer: string): Steerable {
  const isOwner = tx.directory.agent(delivery.to)?.owner === viewer;
  const may = usefulSteering(tx.ledger, delivery, { isOwner }).filter(
    (verb) => !gate(tx.directory, viewer, { type: 'steer', verb, delivery }),
  );
  return { ...deliveryView(tx, delivery, viewer), awaited: delivery.awaited, may };
}

function nothingTo(tx: Transaction, verb: Steering, deliveries: Delivery[], caller: string): WilcoError {
  const states = deliveries.map((delivery) => {
    const view = deliveryView(tx, delivery, caller);
    const { cause, fix } = explain(view, utcClock(tx.now));
    return isOpen(view.state)
      ? `@${view.to} is ${view.state}: ${cause}.${fix ? ` ${fix}` : ''}`
      : `@${view.to} is already ${view.state}.`;
  });
  return new WilcoError(
    'conflict',
    `There is nothing to ${verb}. ${states.join(' ') || 'That message made no delivery.'}`,
  );
}

/** The named deliveries that the caller may steer. If there are none, the first that they can see, for its refusal. */
function targetsOf(tx: Transaction, verb: Steering, found: FoundId, caller: string): [Delivery, ...Delivery[]] {
  const visible = deliveriesFound(tx, found).filter((delivery) => maySee(tx, caller, delivery));
  const allowed = visible.filter((delivery) => !gate(tx.directory, caller, { type: 'steer', verb, delivery }));
  const [first = visible[0], ...rest] = allowed;
  if (!first) throw nothingTo(tx, verb, [], caller);
  return [first, ...rest];
}

function applySteering(tx: Transaction, verb: Steering, found: FoundId, caller: string, extras: Extras): void {
  const { applies, isDone } = steeringRules[verb];
  const targets = targetsOf(tx, verb, found, caller);
  const chosen = targets.filter((delivery) =>
    extras.to === undefined ? applies(tx.ledger, delivery) : canHandOver(delivery),
  );
  if (chosen.length === 0 && !targets.some(isDone)) throw nothingTo(tx, verb, targets, caller);
  if (extras.to !== undefined && chosen.length > 1) {
    throw new WilcoError(
      'user_error',
      `That message has several asks. Give the id of the one to hand over: \`wilco why ${shortId(found.id)} --json\` shows them.`,
    );
  }
  // A chain is resumed once, however many of its deliveries the message has.
  const distinct = new Map(
    chosen.map((delivery) => [verb === 'resume' ? delivery.chain.budget : delivery.id, delivery]),
  );
  for (const delivery of distinct.values()) actions[verb](tx, delivery, caller, extras);
  tx.flushLedger();
}

const steer =
  (verb: Steering) =>
  async (call: Call, { id, ...extras }: Extras & { id: string }): Promise<Output<Steering>> => {
    const { node, caller } = call;
    node.rates.take('write', caller);
    await Promise.all((extras.consents ?? []).map((event) => checkEvent(node, caller, event)));
    const found = await findId(call, id);
    const act = (tx: Transaction): Act => ({ type: 'steer', verb, delivery: targetsOf(tx, verb, found, caller)[0] });
    return node.store.write(caller, act, (tx) => {
      applySteering(tx, verb, found, caller, extras);
      const deliveries = deliveriesFound(tx, extras.to ? { ...found, delivery: null } : found);
      return { id: found.id, deliveries: deliveryViews(tx, deliveries, caller) };
    });
  };

export const steeringHandlers: OperationHandlers<Steering> = {
  retry: steer('retry'),
  cancel: steer('cancel'),
  resume: steer('resume'),
  ack: steer('ack'),
};
