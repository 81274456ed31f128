import type { DeliveryView } from '../../../protocol/delivery.ts';
import { explain, shortId } from '../../../protocol/explain.ts';
import { formatSpan } from '../../../protocol/time.ts';
import { type Check, type Finding, warning } from '../check.ts';

interface DeliveriesData {
  /** Oldest first. */
  stuck: DeliveryView[];
  now: number;
}

/** Deliveries that the same action would fix share a key, and are reported as one finding. */
function causeKey({ to, state, reason, channel, chain }: DeliveryView): string {
  return [to, state, reason, reason === 'not_member' && channel, reason === 'budget' && chain].join();
}

function stuckFinding(oldest: DeliveryView, count: number, now: number): Finding {
  // The error behind a hold belongs to the agent, and the agent's own finding reports it.
  const detail = oldest.state === 'held' ? null : oldest.circumstances.detail;
  const clock = { now, format: (at: number): string => new Date(at).toTimeString().slice(0, 8) };
  const { cause, fix } = explain({ ...oldest, circumstances: { ...oldest.circumstances, detail } }, clock);
  const subject = count === 1 ? `A message for ${oldest.to}` : `The oldest of ${count} messages for ${oldest.to}`;
  const seeHistory = `Run \`wilco why ${shortId(oldest.id)}\` to see its history.`;
  const stuck = warning(
    'delivery.stuck',
    `${subject} has been ${oldest.state} for ${formatSpan(now - oldest.since)}: ${cause}.`,
    fix ? `${fix} ${seeHistory}` : seeHistory,
  );
  // Its fix is to run the doctor, whose `sandbox` check has the steps.
  return oldest.circumstances.sandboxFailed ? { ...stuck, stops: { agents: [oldest.to], role: 'effect' } } : stuck;
}

export const deliveriesCheck: Check<DeliveriesData> = {
  name: 'deliveries',
  async gather(context) {
    const person = await context.asPerson();
    if (!person) return null;
    return { stuck: await person.call('deliveries.stuck', {}), now: (await context.relay()).transport.now() };
  },
  evaluate({ stuck, now }) {
    const groups = new Map<string, { oldest: DeliveryView; count: number }>();
    for (const delivery of stuck) {
      const { oldest = delivery, count = 0 } = groups.get(causeKey(delivery)) ?? {};
      groups.set(causeKey(delivery), { oldest, count: count + 1 });
    }
    return [...groups.values()].map(({ oldest, count }) => stuckFinding(oldest, count, now));
  },
  summary: () => 'none is stuck',
};
