// Applies a terminal chat's reports to its deliveries. A chat gets no turns: it is offered messages, and fetches them.
import type { ChatReport } from '../protocol/chat-reports.ts';
import { isOpen } from '../protocol/delivery.ts';
import { digest } from '../protocol/event.ts';
import type { Delivery } from './delivery.ts';
import type { Ledger } from './ledger.ts';

/**
 * Fetching closes a result or an fyi. Fetching an ask starts work on it, even if it was waiting for a result just read.
 */
function fetch(ledger: Ledger, { id, purpose, hold }: Delivery, holder: string): void {
  if (purpose !== 'ask') return void ledger.apply(id, { type: 'ack' });
  if (hold === 'delegated' && ledger.outstanding(id).length === 0) ledger.apply(id, { type: 'unhold' });
  ledger.apply(id, { type: 'fetch', holder });
}

/** `holder` is the lease of the chat's host. */
export function applyChatReport(ledger: Ledger, report: ChatReport, holder: string): void {
  const { store } = ledger;
  const { agent, activity, quietMs, tool } = report;
  const own = (ids: string[]): Delivery[] =>
    ids.flatMap((id) => store.get(id) ?? []).filter(({ to, state }) => to === agent && isOpen(state));

  for (const { id } of own(report.offered)) {
    ledger.apply(id, { type: 'review' });
    ledger.apply(id, { type: 'offer' });
  }
  for (const { delivery, detail } of report.declined)
    for (const { id } of own([delivery])) ledger.apply(id, { type: 'decline', reason: 'not_allowed', detail });
  const fetched = own(report.fetched);
  const isAsk = ({ purpose }: Delivery): boolean => purpose === 'ask';
  for (const delivery of [...fetched.filter((it) => !isAsk(it)), ...fetched.filter(isAsk)])
    fetch(ledger, delivery, holder);

  const approvals = activity === 'approval' ? [{ id: digest(`${agent}:${tool}`), command: tool ?? '' }] : [];
  for (const { id } of store.openTo(agent).filter(({ claim }) => claim !== null)) {
    const waits = ledger.outstanding(id).length > 0;
    if (waits && activity === 'idle') ledger.apply(id, { type: 'hold', reason: 'delegated' });
    else if (!waits && report.dropped.includes(id))
      ledger.apply(id, { type: 'fault', reason: 'empty_answer', detail: null, retry: false });
    else ledger.apply(id, { type: 'progress', holder, quietMs, tool, approvals });
  }
}
