import { type Deadline, isOpen, waitsForPerson } from '../protocol/delivery.ts';
import type { Timers } from '../protocol/time.ts';
import { countsFrom, type Delivery, waitingRequests } from './delivery.ts';
import { awaitsRecipient, isRunning, isWaiting } from './stuck.ts';

/** A silent attempt is ended after this many times the `stall` timer. */
const HANG_FACTOR = 5;
/** A delivery that waits, even behind other work, escalates after this many times the `escalate` timer. */
const QUEUED_ESCALATION_FACTOR = 6;

/** How long an attempt may be silent before it is ended. */
export const silenceLimit = (tool: string | null, timers: Timers): number =>
  tool === null ? HANG_FACTOR * timers.stall : timers.toolTimeout;

/** Whether this is an ask or a result for an agent. Only these are retried, reported as delayed and escalated. */
export const isAgentWork = ({ recipientType, purpose }: Delivery): boolean =>
  recipientType !== 'person' && purpose !== 'fyi';

function silenceDeadlines({ state, reason, recipientType, claim }: Delivery, timers: Timers): Deadline[] {
  if (state !== 'working' || waitsForPerson(reason) || !claim) return [];
  // A hosted turn's silence is checked at each report. Between reports the lease must expire first, so that a sleeping
  // host shows as offline and not as stalled.
  const earliest = recipientType === 'outside' ? 0 : claim.reportedAt + 2 * timers.lease;
  const after = (silence: number): number => Math.max(claim.progressAt + silence, earliest);
  const found: Deadline[] = [];
  if (reason !== 'stalled' && claim.tool === null) found.push({ what: 'stall', at: after(timers.stall) });
  if (recipientType !== 'chat') found.push({ what: 'end_attempt', at: after(silenceLimit(claim.tool, timers)) });
  return found;
}

/** A turn that goes round in circles keeps showing progress, so only its length can reveal it. */
function longTurnDeadlines(delivery: Delivery, timers: Timers): Deadline[] {
  const { claim } = delivery;
  if (!claim || claim.ranLong || !isRunning(delivery)) return [];
  return [{ what: 'escalate', at: (claim.runningSince ?? countsFrom(delivery)) + timers.toolTimeout }];
}

/** A chat has no such deadline: its permission prompt is in its terminal, where Wilco cannot answer it. */
const approvalDeadlines = (delivery: Delivery, timers: Timers): Deadline[] =>
  delivery.state === 'working' && delivery.recipientType !== 'chat'
    ? waitingRequests(delivery).map((request) => ({ what: 'deny', at: countsFrom(request) + timers.approval }))
    : [];

function waitingDeadlines(delivery: Delivery, timers: Timers): Deadline[] {
  const { retryAt, behind, stuckSince, noticed, escalatedAt } = delivery;
  const since = countsFrom(delivery);
  const found: Deadline[] = [];
  if (retryAt !== null) found.push({ what: 'retry', at: retryAt });
  else if (isWaiting(delivery) && !behind && noticed === null)
    found.push({ what: 'delayed', at: since + timers.pickup });

  if (escalatedAt !== null) return found;
  if (stuckSince !== null) found.push({ what: 'escalate', at: stuckSince + timers.escalate });
  // Earlier states count too. Otherwise a host that keeps coming and going could keep an ask waiting unnoticed.
  const waitedMs = delivery.escalations === 0 ? (delivery.waitedMs ?? 0) : 0;
  if (awaitsRecipient(delivery))
    found.push({ what: 'escalate', at: since - waitedMs + QUEUED_ESCALATION_FACTOR * timers.escalate });
  return found;
}

/** The next thing that happens to a delivery if nobody acts. An open ask or result for an agent always has one. */
export function nextDeadline(delivery: Delivery, timers: Timers): Deadline | null {
  if (!isOpen(delivery.state)) return null;
  const all: Deadline[] = [
    ...(delivery.expiresAt === null ? [] : [{ what: 'expire' as const, at: delivery.expiresAt }]),
    ...(isAgentWork(delivery)
      ? [silenceDeadlines, longTurnDeadlines, approvalDeadlines, waitingDeadlines].flatMap((find) =>
          find(delivery, timers),
        )
      : []),
  ];
  return all.reduce<Deadline | null>((first, deadline) => (first && first.at <= deadline.at ? first : deadline), null);
}
