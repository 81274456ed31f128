import type { DeliveryView } from '../../../protocol/delivery.ts';
import { explain, shortId } from '../../../protocol/explain.ts';
import { formatSpan } from '../../../protocol/time.ts';
import { type Check, type Finding, warning } from '../check.ts';

interface Facts {
  /** Oldest first. */
  stuck: DeliveryView[];
  now: number;
}

/** Deliveries that one act would mend are one finding. */
function causeOf({ to, state, reason, channel, chain }: DeliveryView): string {
  return [to, state, reason, reason === 'not_member' && channel, reason === 'budget' && chain].join();
}

function finding(oldest: DeliveryView, count: number, now: number): Finding {
  // The error behind a hold is the agent's, whose own finding has it.
  const detail = oldest.state === 'held' ? null : oldest.circumstances.detail;
  const clock = { now, format: (at: number): string => new Date(at).toTimeString().slice(0, 8) };
  const { cause, fix } = explain({ ...oldest, circumstances: { ...oldest.circumstances, detail } }, clock);
  const which = count === 1 ? `A message for ${oldest.to}` : `The oldest of ${count} messages for ${oldest.to}`;
  const why = `\`wilco why ${shortId(oldest.id)}\` tells its story.`;
  return warning(
    'delivery.stuck',
    `${which} has been ${oldest.state} for ${formatSpan(now - oldest.since)}: ${cause}.`,
    fix ? `${fix} ${why}` : why,
  );
}

export const deliveries: Check<Facts> = {
  name: 'deliveries',
  async gather(scene) {
    const person = await scene.asPerson();
    if (!person) return null;
    return { stuck: await person.call('deliveries.stuck', {}), now: (await scene.relay()).transport.now() };
  },
  judge({ stuck, now }) {
    const groups = new Map<string, { oldest: DeliveryView; count: number }>();
    for (const delivery of stuck) {
      const { oldest = delivery, count = 0 } = groups.get(causeOf(delivery)) ?? {};
      groups.set(causeOf(delivery), { oldest, count: count + 1 });
    }
    return [...groups.values()].map(({ oldest, count }) => finding(oldest, count, now));
  },
  summary: () => 'none is stuck',
};
