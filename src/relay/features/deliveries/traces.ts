import type { ReadAct } from '../../../policy/act.ts';
import type { Receipt, TraceEntry } from '../../../protocol/delivery.ts';
import type { Call } from '../../core/operation.ts';

/** Loads a message's receipts. Returns a function that gives the history of one of its deliveries. */
export async function loadTraces(
  { node, caller }: Call,
  message: string,
  act: ReadAct = { type: 'readAcrossChannels' },
): Promise<(delivery: { id: string; revision: number }) => TraceEntry[]> {
  const entries = await node.store.query(caller, act).messages.receipts([message]);
  const receipts = entries.map(({ event }): Receipt => JSON.parse(event.content));
  return ({ id, revision }) =>
    receipts
      .filter((it) => it.id === id && it.revision <= revision)
      .map(({ at, state, reason, attempt, notice, verdict }) => ({ at, state, reason, attempt, notice, verdict }));
}
