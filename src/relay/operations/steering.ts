// What people and agents can do to a delivery: retry, cancel, resume and ack.
import type { Delivery } from '../../ledger/delivery.ts';
import type { Steering } from '../../policy/act.ts';
import { gate } from '../../policy/gate.ts';
import { isBad, isOpen } from '../../protocol/delivery.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { explain, shortId } from '../../protocol/explain.ts';
import type { Output } from '../../protocol/operations.ts';
import { commit, settle } from '../commit.ts';
import type { Desk } from '../desk.ts';
import { decide } from '../ingest.ts';
import { utcClock } from '../notices.ts';
import { deliveryView, deliveryViews, maySee } from '../views.ts';
import { deliveriesFound } from './deliveries.ts';
import { findId } from './lookup.ts';
import type { Call, Serve } from './serve.ts';

interface Verb {
  /** Whether it would do anything to this delivery. */
  applies(desk: Desk, delivery: Delivery): boolean;
  apply(desk: Desk, delivery: Delivery, caller: string): void;
  /** Whether a delivery that it does not apply to already stands as the caller wants. */
  isMoot(delivery: Delivery): boolean;
}

function retry(desk: Desk, delivery: Delivery, caller: string): void {
  if (desk.facts.events.get(delivery.message)?.erased && delivery.purpose !== 'result') {
    throw new WilcoError('conflict', `Message ${shortId(delivery.message)} was deleted. Send a new one.`);
  }
  const signed = desk.facts.keptAnswers.get(delivery.id)?.event;
  if (signed) decide(desk, signed.pubkey, signed, { kept: true });
  else if (isBad(delivery.state)) desk.ledger.reopen(delivery, caller);
  else desk.ledger.apply(delivery.id, { type: 'unhold' });
}

const verbs: Record<Steering, Verb> = {
  retry: {
    applies: (_, { state, hold, retryAt }) => isBad(state) || hold === 'restored' || retryAt !== null,
    apply: retry,
    // A held delivery moves on by itself, and the reply says what it waits for.
    isMoot: ({ state, hold }) => isOpen(state) && hold !== 'budget',
  },
  cancel: {
    applies: (desk, { id, state, grip }) =>
      isOpen(state) || (state === 'expired' && grip !== null) || desk.ledger.outstanding(id).length > 0,
    apply(desk, { id }, caller) {
      const cancel = {
        type: 'cancel',
        reason: 'by_request',
        detail: `${desk.directory.nameOf(caller)} cancelled it`,
      } as const;
      if (desk.ledger.apply(id, cancel)?.state !== 'cancelled') desk.ledger.cancelCaused(id);
    },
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
  async (call: Call, { id }: { id: string }): Promise<Output<Steering>> => {
    const { node, caller } = call;
    const { applies, apply, isMoot } = verbs[verb];
    node.rates.take('write', caller);
    const found = await findId(call, id);
    return commit(node, (desk) => {
      const all = deliveriesFound(desk, found).filter((delivery) => maySee(desk, caller, delivery));
      const refusals = all.map(({ from, to, chain }) =>
        gate(desk.directory, caller, { type: 'steer', verb, delivery: { from, to, origin: chain.origin } }),
      );
      const theirs = all.filter((_, index) => refusals[index] === null);
      if (theirs.length === 0 && refusals[0]) throw refusals[0];
      if (!theirs.some((delivery) => applies(desk, delivery) || isMoot(delivery)))
        throw nothingTo(desk, verb, theirs, caller);

      // A chain is resumed once, however many of its deliveries the message has.
      const chosen = theirs.filter((delivery) => applies(desk, delivery));
      const distinct = new Map(
        chosen.map((delivery) => [verb === 'resume' ? delivery.chain.budget : delivery.id, delivery]),
      );
      for (const delivery of distinct.values()) apply(desk, delivery, caller);
      settle(desk);
      return { id: found.id, deliveries: deliveryViews(desk, deliveriesFound(desk, found), caller) };
    });
  };

export const steeringOperations: Serve<Steering> = {
  retry: steer('retry'),
  cancel: steer('cancel'),
  resume: steer('resume'),
  ack: steer('ack'),
};
