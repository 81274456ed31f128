import { type Deadline, isOpen } from '../protocol/delivery.ts';
import type { Timers } from '../protocol/time.ts';
import { type Delivery, waitingApprovals } from './delivery.ts';
import { isWaiting } from './stuck.ts';

/** A silent attempt is ended at this many times `stall`. */
const HANG = 5;
/** Waiting behind other work escalates at this many times `escalate`. */
const PATIENCE = 6;

/** How long an attempt may be silent before it is ended. */
export const silenceLimit = (tool: string | null, timers: Timers): number =>
  tool === null ? HANG * timers.stall : timers.toolTimeout;

/** People and rooms are not chased: only asks and results for agents are. */
export const isWatched = ({ recipientType, purpose }: Delivery): boolean =>
  recipientType !== 'person' && purpose !== 'fyi';

function silenceDeadlines({ state, reason, recipientType, claim }: Delivery, timers: Timers): Deadline[] {
  if (state !== 'working' || reason === 'approval' || !claim) return [];
  // A host's turn is judged at each report. Between reports the lease speaks first, so that sleep is no stall.
  const earliest = recipientType === 'outside' ? 0 : claim.reportedAt + 2 * timers.lease;
  const after = (silence: number): number => Math.max(claim.progressAt + silence, earliest);
  const found: Deadline[] = [];
  if (reason !== 'stalled' && claim.tool === null) found.push({ what: 'stall', at: after(timers.stall) });
  if (recipientType !== 'chat') found.push({ what: 'end_attempt', at: after(silenceLimit(claim.tool, timers)) });
  return found;
}

/** A chat's prompt is in its terminal, where Wilco cannot answer it. */
const approvalDeadlines = (delivery: Delivery, timers: Timers): Deadline[] =>
  delivery.state === 'working' && delivery.recipientType !== 'chat'
    ? waitingApprovals(delivery).map(({ since }) => ({ what: 'deny', at: since + timers.approval }))
    : [];

function waitingDeadlines(delivery: Delivery, timers: Timers): Deadline[] {
  const { retryAt, behind, since, stuckSince, noticed, escalatedAt } = delivery;
  const found: Deadline[] = [];
  if (retryAt !== null) found.push({ what: 'retry', at: retryAt });
  else if (isWaiting(delivery) && !behind && noticed === null)
    found.push({ what: 'delayed', at: since + timers.pickup });

  if (escalatedAt !== null) return found;
  if (stuckSince !== null) found.push({ what: 'escalate', at: stuckSince + timers.escalate });
  else if (isWaiting(delivery)) found.push({ what: 'escalate', at: since + PATIENCE * timers.escalate });
  return found;
}

/** The next thing that happens to a delivery if nobody acts. An open ask or result for an agent always has one. */
export function nextDeadline(delivery: Delivery, timers: Timers): Deadline | null {
  if (!isOpen(delivery.state)) return null;
  const all: Deadline[] = [
    ...(delivery.expiresAt === null ? [] : [{ what: 'expire' as const, at: delivery.expiresAt }]),
    ...(isWatched(delivery)
      ? [silenceDeadlines, approvalDeadlines, waitingDeadlines].flatMap((find) => find(delivery, timers))
      : []),
  ];
  return all.reduce<Deadline | null>((first, deadline) => (first && first.at <= deadline.at ? first : deadline), null);
}
