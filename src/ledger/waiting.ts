// A delivery's state when no attempt is working on it.
import type { Reason, State } from '../protocol/delivery.ts';
import type { Delivery, RecipientStatus } from './delivery.ts';
import type { StepContext } from './inputs.ts';

export const closeDelivery = (
  delivery: Delivery,
  state: State,
  reason: Reason | null,
  detail: string | null = null,
): Delivery => ({
  ...delivery,
  state,
  reason,
  detail,
  claim: null,
  hold: null,
  retryAt: null,
});

function waitingState(delivery: Delivery, recipient: RecipientStatus): Pick<Delivery, 'state' | 'reason'> {
  const hold = delivery.hold ?? recipient.hold;
  if (hold) return { state: 'held', reason: hold };
  if (delivery.retryAt !== null) return { state: 'queued', reason: 'retrying' };
  if (delivery.state === 'offered') return { state: 'offered', reason: null };
  return { state: 'queued', reason: recipient.behind ? 'busy' : null };
}

export function toWaitingState(delivery: Delivery, { recipient, timers }: StepContext): Delivery {
  if (recipient.refusal === 'left') return closeDelivery(delivery, 'failed', 'left');
  // The budget hold takes priority. Declining wakes the asker, so an asker that keeps asking must run out of budget.
  if (recipient.refusal && delivery.hold !== 'budget' && !delivery.consent)
    return closeDelivery(delivery, 'declined', recipient.refusal);

  const { recipientType, behind, until } = recipient;
  const { state, reason } = waitingState(delivery, recipient);
  const outlastsQuota = reason === 'quota' && until !== null && delivery.within === null && delivery.expiresAt !== null;
  const expiresAt = outlastsQuota ? Math.max(delivery.expiresAt ?? 0, until + timers.expire) : delivery.expiresAt;
  const changes = { state, reason, recipientType, behind, expiresAt };
  const same = (Object.keys(changes) as Array<keyof typeof changes>).every((key) => changes[key] === delivery[key]);
  return same ? delivery : { ...delivery, ...changes };
}
