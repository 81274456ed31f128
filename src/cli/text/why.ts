// `wilco why`: the history of one delivery.

import { isFollowUp } from '../../protocol/delivery.ts';
import { formatTraceEntry, type TracedDelivery } from '../../protocol/delivery-history.ts';
import { type Clock, explain, explainNext, shortId } from '../../protocol/explain.ts';
import { explainExternal } from '../../protocol/external.ts';
import { paint } from '../output.ts';
import { deliveryHeadline, fixLines } from './delivery-status.ts';
import { indent, table } from './layout.ts';

/** Adds the explanations, as `words`, to a delivery and to each step of its trace. */
export function withExplanation(
  delivery: TracedDelivery,
  clock: Clock,
): TracedDelivery & { words: Record<string, string | null> } {
  const trace = delivery.trace.map((entry, index) => ({
    ...entry,
    words: formatTraceEntry(delivery, entry, delivery.trace[index - 1]),
  }));
  const { cause, fix } = explain(delivery, clock);
  // The docs give this field of `why --json` as `mend`.
  return { ...delivery, trace, words: { cause, mend: fix, next: explainNext(delivery, clock) } };
}

function describePurpose(delivery: TracedDelivery): string {
  if (delivery.purpose !== 'result' || delivery.automatic) return '';
  return paint('dim', isFollowUp(delivery) ? ' (the report on its background work)' : ' (the result of its own ask)');
}

export function deliveryHistoryLines(delivery: TracedDelivery, clock: Clock): string[] {
  const { id, trace, caused, kept, answer, external } = delivery;
  const steps = trace.map((entry, index) => [
    paint('dim', clock.format(entry.at)),
    formatTraceEntry(delivery, entry, trace[index - 1]),
  ]);
  const asks = caused.map(
    (ask) => `asked ${deliveryHeadline(ask, clock)} ${paint('dim', `(wilco why ${shortId(ask.id)})`)}`,
  );
  const next = explainNext(delivery, clock);
  const nextSteps = [...(next ? [`next: ${next}.`] : []), ...fixLines(delivery, clock)].join(' ');
  return [
    deliveryHeadline(delivery, clock) + describePurpose(delivery),
    ...indent([
      ...(external ? [explainExternal(external)] : []),
      ...table(steps),
      ...asks,
      ...(kept === null ? [] : ['The saved answer:', ...indent(kept)]),
      ...(answer ? [`The answer is ${shortId(answer)}. Run \`wilco wait ${shortId(id)}\` to print it.`] : []),
      ...(nextSteps ? [nextSteps] : []),
    ]),
  ];
}
