// `wilco why`: the history of one delivery.

import { step, type Traced } from '../../protocol/delivery-history.ts';
import { type Clock, explain, explainNext, shortId } from '../../protocol/explain.ts';
import { paint } from '../output.ts';
import { indent, table } from './layout.ts';
import { headline, mendSentence } from './standing.ts';

/** Adds the explanations, as `words`, to a delivery and to each step of its trace. */
export function withWords(delivery: Traced, clock: Clock): Traced & { words: Record<string, string | null> } {
  const trace = delivery.trace.map((entry, index) => ({
    ...entry,
    words: step(delivery, entry, delivery.trace[index - 1]),
  }));
  const { cause, fix } = explain(delivery, clock);
  // The docs give this field of `why --json` as `mend`.
  return { ...delivery, trace, words: { cause, mend: fix, next: explainNext(delivery, clock) } };
}

export function story(delivery: Traced, clock: Clock): string[] {
  const { id, trace, caused, kept, answer, purpose } = delivery;
  const steps = trace.map((entry, index) => [
    paint('dim', clock.format(entry.at)),
    step(delivery, entry, trace[index - 1]),
  ]);
  const asks = caused.map((ask) => `asked ${headline(ask, clock)} ${paint('dim', `(wilco why ${shortId(ask.id)})`)}`);
  const next = explainNext(delivery, clock);
  const nextSteps = [...(next ? [`next: ${next}.`] : []), ...mendSentence(delivery, clock)].join(' ');
  return [
    headline(delivery, clock) + (purpose === 'result' ? paint('dim', ' (the result of its own ask)') : ''),
    ...indent([
      ...table(steps),
      ...asks,
      ...(kept === null ? [] : ['The saved answer:', ...indent(kept)]),
      ...(answer ? [`The answer is ${shortId(answer)}. Run \`wilco wait ${shortId(id)}\` to print it.`] : []),
      ...(nextSteps ? [nextSteps] : []),
    ]),
  ];
}
