// The status of the asks and notices on the screen.
import { isOpen } from '../../protocol/delivery.ts';
import { tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { NoticeStatus, SteerableDelivery } from '../../protocol/operations/deliveries.ts';
import type { StepSummary } from '../../protocol/steps.ts';
import type { Update } from '../../protocol/update-schemas.ts';
import { hasChanged } from '../../protocol/updates.ts';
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

/** A notice also holds for as long as its cause does, which may be an agent's state or an earlier ask's. */
const isNoticeAffected = (update: Update, { deliveries, holds }: NoticeStatus): boolean =>
  deliveries.some((id) => hasChanged(update, 'delivery', id)) ||
  (holds && (hasChanged(update, 'availability') || (deliveries.length > 0 && hasChanged(update, 'delivery'))));

const isAffected = (update: Update, id: string, status: MessageStatus | undefined): boolean =>
  hasChanged(update, 'message', id) ||
  // What the user may do with an ask depends on who is in its channel.
  (status?.asks.some(({ channel }) => hasChanged(update, 'channel', channel)) ?? false) ||
  (status?.notice !== undefined && isNoticeAffected(update, status.notice));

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
  live.listen({
    onUpdate: (update) => cache.invalidate((id, status) => isAffected(update, id, status)),
    onEvent(event) {
      if (event.kind === Kind.stepsHint) cache.invalidate((id) => id === tagValue(event, 'e'));
    },
    // The hints about steps were lost.
    onResume: () => cache.invalidate((_, status) => status?.asks.some(({ state }) => isOpen(state)) === true),
  });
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
