// The status of the asks and notices on the screen.
import { isOpen } from '../../protocol/delivery.ts';
import { type NostrEvent, tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { NoticeStatus, SteerableDelivery } from '../../protocol/operations/deliveries.ts';
import type { StepSummary } from '../../protocol/steps.ts';
import { MessageCache, useMessageCache } from '../workspace/message-cache.ts';
import { usePerSession } from '../workspace/per-session.ts';
import { refersTo } from '../workspace/roster.ts';
import type { Session } from '../workspace/session.ts';
import { useRosterChange } from '../workspace/use-roster-change.ts';

export interface MessageStatus {
  asks: SteerableDelivery[];
  notice: NoticeStatus | undefined;
  steps: StepSummary[];
}

const FETCH_PAUSE_MS = 60;

/** An open ask can change without a receipt: its host, its progress, or what it is waiting for. */
const mayChangeSilently = (status: MessageStatus | undefined): boolean =>
  !status || status.notice?.holds === true || status.asks.some(({ state }) => isOpen(state));

function handleEvent(cache: MessageCache<MessageStatus>, event: NostrEvent): void {
  if (event.kind === Kind.statusHint) cache.invalidate((_, status) => mayChangeSilently(status));
  // What the user may do with an ask depends on who is in its channel.
  if (event.kind === Kind.channelMembers)
    cache.invalidate((_, status) => !status || status.asks.some(({ channel }) => channel === tagValue(event, 'd')));
  const message = tagValue(event, 'e');
  if (event.kind === Kind.stepsHint) cache.invalidate((id) => id === message);
  if (event.kind !== Kind.receipt) return;
  const delivery = tagValue(event, 'delivery');
  cache.invalidate((id, status) => id === message || status?.notice?.deliveries.some((it) => it === delivery) === true);
}

function createStatusCache({ wilco, live }: Session): MessageCache<MessageStatus> {
  const cache = new MessageCache<MessageStatus>(async (messages) => {
    const { deliveries, notices, steps } = await wilco.call('deliveries.list', { messages });
    return (id) => {
      const asks = deliveries.filter(({ message }) => message === id);
      return {
        asks,
        notice: notices.find((notice) => notice.id === id),
        steps: steps.filter(({ delivery }) => asks.some((ask) => ask.id === delivery)),
      };
    };
  }, FETCH_PAUSE_MS);
  live.listen({ onEvent: (event) => handleEvent(cache, event), onResume: () => cache.invalidate(() => true) });
  return cache;
}

/** Keeps the names in old asks right, as when a member is removed, for as long as the app is open. */
export function useStatusesFollowRoster(): void {
  const cache = usePerSession(createStatusCache);
  useRosterChange((changed) => cache.invalidate((_, status) => !status || refersTo(status, changed)));
}

/** The status of a message's asks, or of a notice. Undefined until it is first fetched. */
export const useMessageStatus = (message: string): MessageStatus | undefined =>
  useMessageCache(usePerSession(createStatusCache), message);
