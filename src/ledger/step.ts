import type { OwnerVerdict } from '../protocol/approvals.ts';
import { isBad, isOpen } from '../protocol/delivery.ts';
import { nextDeadline } from './deadlines.ts';
import type { Delivery, Envelope, NoticeCode } from './delivery.ts';
import type { Input, StepContext } from './inputs.ts';
import { isMakingNoProgress, isRunning, isWaiting, totalWait } from './stuck.ts';
import { expiryTime, transition } from './transitions.ts';
import { toWaitingState } from './waiting.ts';

export type Effect =
  /** Record the change, and post a notice if one is named. */
  | { type: 'receipt'; notice: NoticeCode | null; verdict?: OwnerVerdict }
  /** Wake the sender with the status of its ask. */
  | { type: 'result' }
  | { type: 'cancel_caused' };

export interface Step {
  delivery: Delivery;
  effects: Effect[];
}

/** The notice that a delivery's state calls for. There is none when all goes well. */
function noticeFor({ purpose, state, reason }: Delivery): NoticeCode | null {
  if (purpose === 'fyi' || reason === 'deleted' || reason === 'unmentioned') return null;
  if (state === 'cancelled' && purpose === 'result') return null;
  if (isBad(state)) return state;
  return (state === 'held' && reason !== 'delegated') || state === 'working' ? reason : null;
}

/** The notice for a request or a question that has just timed out. */
function timeoutNotice(before: Delivery | null, moved: Delivery): NoticeCode | null {
  const timeouts = (delivery: Delivery, list: 'approvals' | 'questions'): number =>
    delivery.claim?.[list]?.filter(({ resolution }) => resolution === 'timeout').length ?? 0;
  if (moved.attempt !== before?.attempt) return null;
  if (timeouts(moved, 'approvals') > timeouts(before, 'approvals')) return 'denied';
  return timeouts(moved, 'questions') > timeouts(before, 'questions') ? 'unanswered' : null;
}

/** An escalation for being stuck ends when work resumes. One for running long ends when the turn ends or pauses. */
function endsEscalation(before: Delivery | null, moved: Delivery): boolean {
  if (isWaiting(moved)) return false;
  return before && isRunning(before) ? !isRunning(moved) : !isMakingNoProgress(moved);
}

/** The count begins again when a delivery is reopened or restored. */
const waitedBefore = (before: Delivery | null, moved: Delivery, now: number): number | undefined =>
  before && isOpen(moved.state) && moved.hold !== 'restored' ? totalWait(before, now) : undefined;

/** Updates the timestamps and the next deadline after a transition, and lists the effects that follow from it. */
function finishStep(
  before: Delivery | null,
  moved: Delivery,
  { now, timers }: StepContext,
  verdict?: OwnerVerdict,
): Step {
  const changed = before?.state !== moved.state || before.reason !== moved.reason || before.attempt !== moved.attempt;
  const delayed = !changed && moved.noticed !== before.noticed;
  const escalated = moved.escalations > (before?.escalations ?? 0);
  const timedOut = timeoutNotice(before, moved);
  const stuck = isMakingNoProgress(moved);

  const delivery: Delivery = {
    ...moved,
    ...((changed || before.behind !== moved.behind) && {
      since: now,
      pausedMs: undefined,
      waitedMs: waitedBefore(before, moved, now),
    }),
    stuckSince: stuck ? (moved.stuckSince ?? now) : null,
    reached: moved.reached || moved.state === 'offered' || moved.state === 'working',
    escalatedAt: endsEscalation(before, moved) ? null : moved.escalatedAt,
    noticed: changed ? noticeFor(moved) : moved.noticed,
    revision: moved.revision + (changed || delayed || escalated || timedOut || verdict ? 1 : 0),
  };
  delivery.next = nextDeadline(delivery, timers);

  const effects: Effect[] = [];
  // A decision gets a receipt even while other requests still wait, but their notice is not repeated.
  if (verdict) effects.push({ type: 'receipt', notice: changed ? delivery.noticed : null, verdict });
  else if (delivery.revision > moved.revision)
    effects.push({ type: 'receipt', notice: escalated ? 'escalated' : (timedOut ?? delivery.noticed) });
  const ended = changed && !isOpen(delivery.state);
  // These holds wait for a person. Waking the asker would only make it ask again, or do the work a second time.
  const isForPeople = delivery.hold === 'budget' || delivery.hold === 'restored';
  const firstEscalation = escalated && delivery.escalations === 1 && !isForPeople;
  if (delivery.purpose === 'ask' && delivery.awaited && (ended || firstEscalation)) effects.push({ type: 'result' });
  if (ended && delivery.state === 'cancelled') effects.push({ type: 'cancel_caused' });
  return { delivery, effects };
}

/** The ledger's state machine: applies an input to a delivery, and lists the effects. It is pure; time is passed in. */
export function step(delivery: Delivery, input: Input, context: StepContext): Step {
  const moved = transition(delivery, input, context);
  if (moved === delivery) return { delivery, effects: [] };
  return finishStep(delivery, moved, context, input.type === 'decide' ? input.verdict : undefined);
}

/** Creates a delivery from its envelope. `obstacle` is a limit that the delivery has hit. */
export function createDelivery(
  envelope: Envelope,
  obstacle: 'budget' | 'queue_full' | null,
  context: StepContext,
): Step {
  const fresh: Delivery = {
    ...envelope,
    recipientType: context.recipient.recipientType,
    state: 'queued',
    reason: null,
    detail: null,
    revision: 0,
    attempt: 0,
    failures: 0,
    lostAttempts: 0,
    claim: null,
    hold: obstacle === 'budget' ? obstacle : null,
    reached: false,
    behind: false,
    answer: null,
    consent: null,
    createdAt: context.now,
    since: context.now,
    stuckSince: null,
    retryAt: null,
    expiresAt: expiryTime(envelope, context),
    next: null,
    noticed: null,
    escalatedAt: null,
    escalations: 0,
  };
  const placed = toWaitingState(fresh, context);
  const full = obstacle === 'queue_full';
  return finishStep(
    null,
    full ? transition(placed, { type: 'decline', reason: obstacle, detail: null }, context) : placed,
    context,
  );
}
