// What people and agents can do to a delivery: retry, cancel, resume and ack.

import type { z } from 'zod';
import { type Delivery, deliveryId } from '../../../ledger/delivery.ts';
import { takesAnswer } from '../../../ledger/transitions.ts';
import type { Steering } from '../../../policy/act.ts';
import { gate } from '../../../policy/gate.ts';
import { isConsent } from '../../../protocol/control.ts';
import { isBad, isOpen } from '../../../protocol/delivery.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { explain, shortId } from '../../../protocol/explain.ts';
import type { Output, operations } from '../../../protocol/operations/index.ts';
import type { Steerable } from '../../../protocol/operations/overview.ts';
import { commit, flushLedger } from '../../core/gated-store.ts';
import { applyEvent, checkEvent } from '../../core/ingest.ts';
import { findAgent, findId } from '../../core/lookup.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { utcClock } from './notices.ts';
import { deliveriesFound } from './operations.ts';
import { deliveryView, deliveryViews, maySee } from './views.ts';

/** What a call gives beside the id. Only `retry` takes more. */
type Extras = Partial<Omit<z.output<(typeof operations)['retry']['input']>, 'id'>>;

interface Verb {
  /** Whether it would do anything to this delivery. */
  applies(tx: Transaction, delivery: Delivery, extras: Extras): boolean;
  apply(tx: Transaction, delivery: Delivery, caller: string, extras: Extras): void;
  /** Whether a delivery that it does not apply to already stands as the caller wants. */
  isMoot(delivery: Delivery): boolean;
}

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

const verbs: Record<Steering, Verb> = {
  retry: {
    applies: (_, delivery, { to }) =>
      isBad(delivery.state) ||
      (to === undefined
        ? delivery.hold === 'restored' || delivery.retryAt !== null
        : delivery.purpose === 'ask' && delivery.recipientType !== 'person' && takesAnswer(delivery)),
    apply: retry,
    // A held delivery moves on by itself, and the reply says what it waits for.
    isMoot: ({ state, hold }) => isOpen(state) && hold !== 'budget',
  },
  cancel: {
    applies: (tx, { id, state, claim }) =>
      isOpen(state) || (state === 'expired' && claim !== null) || tx.ledger.outstanding(id).length > 0,
    apply: (tx, { id }, caller) => tx.ledger.cancel(id, 'by_request', `${tx.directory.nameOf(caller)} cancelled it`),
    isMoot: ({ state }) => state === 'cancelled',
  },
  resume: {
    applies: (tx, { chain }) => tx.ledger.store.heldFor(chain.budget).length > 0,
    apply: (tx, { chain }) => tx.ledger.resume(chain.budget),
    isMoot: () => false,
  },
  ack: {
    applies: (_, { state }) => isOpen(state),
    apply: (tx, { id }) => void tx.ledger.apply(id, { type: 'ack' }),
    isMoot: ({ state }) => state === 'acked',
  },
};

/** With what the viewer can do to it, so that a front offers no button that would be refused or do nothing. */
export function steerableView(tx: Transaction, delivery: Delivery, viewer: string): Steerable {
  const { to, reason, awaited } = delivery;
  const view = deliveryView(tx, delivery, viewer);
  const isOwner = tx.directory.agent(to)?.owner === viewer;
  const isUseful: Record<Steering, boolean> = {
    retry:
      !['deleted', 'unmentioned', 'left', 'edited'].includes(reason ?? '') && (reason !== 'not_allowed' || isOwner),
    cancel: true,
    resume: [reason, view.circumstances.stuckOn?.reason].includes('budget'),
    ack: true,
  };
  const may = (Object.keys(verbs) as Steering[]).filter(
    (verb) =>
      isUseful[verb] &&
      verbs[verb].applies(tx, delivery, {}) &&
      !gate(tx.directory, viewer, { type: 'steer', verb, delivery }),
  );
  return { ...view, awaited, may };
}

function nothingTo(tx: Transaction, verb: Steering, deliveries: Delivery[], caller: string): WilcoError {
  const states = deliveries.map((delivery) => {
    const view = deliveryView(tx, delivery, caller);
    const { cause, fix } = explain(view, utcClock(tx.now));
    return isOpen(view.state)
      ? `@${view.to} is ${view.state}: ${cause}${fix ? `. To mend it, ${fix}` : ''}.`
      : `@${view.to} is already ${view.state}.`;
  });
  return new WilcoError(
    'conflict',
    `There is nothing to ${verb}. ${states.join(' ') || 'That message made no delivery.'}`,
  );
}

const steer =
  (verb: Steering) =>
  async (call: Call, { id, ...extras }: Extras & { id: string }): Promise<Output<Steering>> => {
    const { node, caller } = call;
    const { applies, apply, isMoot } = verbs[verb];
    node.rates.take('write', caller);
    await Promise.all((extras.consents ?? []).map((event) => checkEvent(node, caller, event)));
    const found = await findId(call, id);
    return commit(node, (tx) => {
      const all = deliveriesFound(tx, found).filter((delivery) => maySee(tx, caller, delivery));
      const refusals = all.map((delivery) => gate(tx.directory, caller, { type: 'steer', verb, delivery }));
      const theirs = all.filter((_, index) => refusals[index] === null);
      if (theirs.length === 0 && refusals[0]) throw refusals[0];
      const chosen = theirs.filter((delivery) => applies(tx, delivery, extras));
      if (chosen.length === 0 && !theirs.some(isMoot)) throw nothingTo(tx, verb, theirs, caller);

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
      tx.actor = caller;
      for (const delivery of distinct.values()) apply(tx, delivery, caller, extras);
      flushLedger(tx);
      return {
        id: found.id,
        deliveries: deliveryViews(tx, deliveriesFound(tx, extras.to ? { ...found, delivery: null } : found), caller),
      };
    });
  };

export const steeringOperations: OperationHandlers<Steering> = {
  retry: steer('retry'),
  cancel: steer('cancel'),
  resume: steer('resume'),
  ack: steer('ack'),
};
