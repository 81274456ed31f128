import { MAX_TURNS_WITHOUT_SLOT } from '../protocol/approvals.ts';
import { waitsForPerson } from '../protocol/delivery.ts';
import type { Delivery } from './delivery.ts';
import { isExternal } from './external.ts';

export interface Capacity {
  /** How many turns the agent runs at once. */
  slots: number;
  /** The threads of turns that are still running although their delivery is closed. */
  closedTurnThreads: string[];
}

/**
 * Results for the same piece of work are read in one turn, and a correction in the turn that it corrects. A turn has
 * the chain of its first delivery, so external work joins only external work.
 */
const sharesTurn = (first: Delivery, next: Delivery): boolean =>
  !first.followUp &&
  !next.followUp &&
  (isExternal(first) || !isExternal(next)) &&
  (next.corrects || (first.purpose === 'result' && next.purpose === 'result' && first.cause === next.cause));

const countTurns = (working: Delivery[]): number => new Set(working.map(({ claim }) => claim?.turn)).size;

const yieldsSlot = ({ reason, claim }: Delivery): boolean => waitsForPerson(reason) && claim?.yieldsSlot === true;

/** What a queued delivery waits for, if a turn in its way waits for a person. `open` is its recipient's deliveries. */
export function findBlockingRequest({ session }: Delivery, open: Delivery[]): 'approval' | 'question' | undefined {
  const working = open.filter(({ state }) => state === 'working');
  const inThread = working.filter((it) => it.session.thread === session.thread);
  const isOverLimit = countTurns(working.filter(yieldsSlot)) > MAX_TURNS_WITHOUT_SLOT;
  const inTheWay = inThread.length > 0 ? inThread : working.filter((it) => isOverLimit || !yieldsSlot(it));
  return inTheWay.map(({ reason }) => reason).find(waitsForPerson);
}

/**
 * The turns that an agent can start now, given its open deliveries in order. A thread runs one turn at a time, in
 * order, so a delivery that waits for its next attempt blocks its own thread but no other.
 */
export function nextTurns(open: Delivery[], capacity: Capacity, isHeld: (delivery: Delivery) => boolean): Delivery[][] {
  const working = open.filter(({ state }) => state === 'working');
  const blocked = new Set([...capacity.closedTurnThreads, ...working.map(({ session }) => session.thread)]);
  const yielded = Math.min(countTurns(working.filter(yieldsSlot)), MAX_TURNS_WITHOUT_SLOT);
  const free = capacity.slots + yielded - capacity.closedTurnThreads.length - countTurns(working);

  const turns = new Map<string, [Delivery, ...Delivery[]]>();
  for (const delivery of open) {
    const { thread } = delivery.session;
    const turn = turns.get(thread);
    // `isHeld` is the costly test, and in a long queue few deliveries get as far.
    if ((!turn && turns.size >= free) || blocked.has(thread) || delivery.purpose === 'fyi' || isHeld(delivery))
      continue;
    if (delivery.retryAt !== null) blocked.add(thread);
    else if (turn && sharesTurn(turn[0], delivery)) turn.push(delivery);
    else if (!turn) turns.set(thread, [delivery]);
  }
  return [...turns.values()];
}
