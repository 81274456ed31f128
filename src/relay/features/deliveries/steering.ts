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
import { commit, settle } from '../../core/gated-store.ts';
import type { Desk } from '../../core/transaction.ts';
import { decide, inspect } from '../../core/ingest.ts';
import { utcClock } from './notices.ts';
import { deliveryView, deliveryViews, maySee } from './views.ts';
import { deliveriesFound } from './operations.ts';
import { findAgent, findId } from '../../core/lookup.ts';
import type { Call, Serve } from '../../core/operation.ts';

/** What a call gives beside the id. Only `retry` takes more. */
type Extras = Partial<Omit<z.output<(typeof operations)['retry']['input']>, 'id'>>;

interface Verb {
  /** Whether it would do anything to this delivery. */
  applies(desk: Desk, delivery: Delivery, extras: Extras): boolean;
  apply(desk: Desk, delivery: Delivery, caller: string, extras: Extras): void;
  /** Whether a delivery that it does not apply to already stands as the caller wants. */
  isMoot(delivery: Delivery): boolean;
}

function handOver(desk: Desk, ask: Delivery, caller: string, name: string): void {
  const agent = findAgent(desk.directory, name);
  const theirs = desk.facts.deliveries.get(deliveryId(ask.message, agent.pubkey));
  if (agent.pubkey === ask.from) throw new WilcoError('user_error', `${agent.name} sent this ask. Name another agent.`);
  if (theirs && (theirs === ask || !isBad(theirs.state))) {
    throw new WilcoError('conflict', `This message is already ${theirs.state} with ${agent.name}. Name another agent.`);
  }
  desk.ledger.handOver(ask, agent.pubkey, {
    by: caller,
    detail: `${desk.directory.nameOf(caller)} handed it to ${agent.name}`,
  });
}

function retry(desk: Desk, delivery: Delivery, caller: string, { to, consents = [] }: Extras): void {
  if (desk.facts.events.get(delivery.message)?.erased && delivery.purpose !== 'result') {
    throw new WilcoError('conflict', `Message ${shortId(delivery.message)} was deleted. Send a new one.`);
  }
  const signed = desk.facts.keptAnswers.get(delivery.id)?.event;
  const owner = desk.directory.agent(delivery.to)?.owner ?? '';
  const consent = consents.find((event) => owner === caller && isConsent(event, { owner, delivery: delivery.id }));
  if (to !== undefined) handOver(desk, delivery, caller, to);
  else if (signed) decide(desk, signed.pubkey, signed, delivery.id);
  else if (isBad(delivery.state)) desk.ledger.reopen(delivery, caller, consent);
  else desk.ledger.apply(delivery.id, { type: 'unhold' });
}

const verbs: Record<Steering, Verb> = {
  retry: {
    applies: (_, delivery, { to }) =>
      isBad(delivery.state) ||
      (to === undefined
        ? delivery.hold === 'restored' || delivery.retryAt !== null
        : delivery.purpose === 'ask' && delivery.taker !== 'person' && takesAnswer(delivery)),
    apply: retry,
    // A held delivery moves on by itself, and the reply says what it waits for.
    isMoot: ({ state, hold }) => isOpen(state) && hold !== 'budget',
  },
  cancel: {
    applies: (desk, { id, state, grip }) =>
      isOpen(state) || (state === 'expired' && grip !== null) || desk.ledger.outstanding(id).length > 0,
    apply: (desk, { id }, caller) =>
      desk.ledger.cancel(id, 'by_request', `${desk.directory.nameOf(caller)} cancelled it`),
    isMoot: ({ state }) => state === 'cancelled',
  },
  resume: {
    applies: (desk, { chain }) => desk.ledger.books.heldFor(chain.budget).length > 0,
    apply: (desk, { chain }) => desk.ledger.resume(chain.budget),
    isMoot: () => false,
  },
  ack: {
    applies: (_, { state }) => isOpen(state),
    apply: (desk, { id }) => void desk.ledger.apply(id, { type: 'ack' }),
    isMoot: ({ state }) => state === 'acked',
  },
};

/** With what the viewer can do to it, so that a front offers no button that would be refused or do nothing. */
export function steerableView(desk: Desk, delivery: Delivery, viewer: string): Steerable {
  const { to, reason, awaited } = delivery;
  const view = deliveryView(desk, delivery, viewer);
  const isOwner = desk.directory.agent(to)?.owner === viewer;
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
      verbs[verb].applies(desk, delivery, {}) &&
      !gate(desk.directory, viewer, { type: 'steer', verb, delivery }),
  );
  return { ...view, awaited, may };
}

function nothingTo(desk: Desk, verb: Steering, deliveries: Delivery[], caller: string): WilcoError {
  const states = deliveries.map((delivery) => {
    const view = deliveryView(desk, delivery, caller);
    const { cause, mend } = explain(view, utcClock(desk.now));
    return isOpen(view.state)
      ? `@${view.to} is ${view.state}: ${cause}${mend ? `. To mend it, ${mend}` : ''}.`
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
    await Promise.all((extras.consents ?? []).map((event) => inspect(node, caller, event)));
    const found = await findId(call, id);
    return commit(node, (desk) => {
      const all = deliveriesFound(desk, found).filter((delivery) => maySee(desk, caller, delivery));
      const refusals = all.map((delivery) => gate(desk.directory, caller, { type: 'steer', verb, delivery }));
      const theirs = all.filter((_, index) => refusals[index] === null);
      if (theirs.length === 0 && refusals[0]) throw refusals[0];
      const chosen = theirs.filter((delivery) => applies(desk, delivery, extras));
      if (chosen.length === 0 && !theirs.some(isMoot)) throw nothingTo(desk, verb, theirs, caller);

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
      desk.actor = caller;
      for (const delivery of distinct.values()) apply(desk, delivery, caller, extras);
      settle(desk);
      return {
        id: found.id,
        deliveries: deliveryViews(
          desk,
          deliveriesFound(desk, extras.to ? { ...found, delivery: null } : found),
          caller,
        ),
      };
    });
  };

export const steeringOperations: Serve<Steering> = {
  retry: steer('retry'),
  cancel: steer('cancel'),
  resume: steer('resume'),
  ack: steer('ack'),
};
