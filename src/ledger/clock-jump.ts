// What a jump of the relay's clock does to a delivery. Stored times are wall-clock times, so they move with the clock.
import type { Claim, Delivery, PersonRequest } from './delivery.ts';

export interface ClockJump {
  /** How far the clock was set. Negative if it was set back. */
  setMs: number;
  /** Time that really passed, but in which no relay ran. Nobody could act in it, so it counts against nobody. */
  pausedMs: number;
}

const moved = (at: number | null, ms: number): number | null => (at === null ? null : at + ms);

/** `since` is shown to people, so a pause leaves it alone and is counted beside it. */
const shiftSince = <Timed extends Pick<PersonRequest, 'since' | 'pausedMs'>>(timed: Timed, jump: ClockJump): Timed => ({
  ...timed,
  since: timed.since + jump.setMs,
  pausedMs: (timed.pausedMs ?? 0) + jump.pausedMs,
});

function shiftClaim(claim: Claim, jump: ClockJump): Claim {
  const ms = jump.setMs + jump.pausedMs;
  return {
    ...claim,
    runningSince: claim.runningSince && claim.runningSince + ms,
    progressAt: claim.progressAt + ms,
    reportedAt: claim.reportedAt + ms,
    approvals: claim.approvals.map((request) => shiftSince(request, jump)),
    questions: claim.questions?.map((request) => shiftSince(request, jump)),
  };
}

/** Leaves each deadline as far off as it was before the jump. Only the sender's own limit runs during a pause. */
export function shiftDelivery(delivery: Delivery, jump: ClockJump): Delivery {
  const { next, claim, within } = delivery;
  const ms = jump.setMs + jump.pausedMs;
  const expiresAt = moved(delivery.expiresAt, within === null ? ms : jump.setMs);
  const expiresFirst = next !== null && expiresAt !== null && expiresAt <= next.at + ms;
  return {
    ...shiftSince(delivery, jump),
    createdAt: delivery.createdAt + jump.setMs,
    escalatedAt: moved(delivery.escalatedAt, jump.setMs),
    stuckSince: moved(delivery.stuckSince, ms),
    retryAt: moved(delivery.retryAt, ms),
    expiresAt,
    claim: claim && shiftClaim(claim, jump),
    next: expiresFirst ? { what: 'expire', at: expiresAt } : next && { ...next, at: next.at + ms },
  };
}
