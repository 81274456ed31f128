import { useSyncExternalStore } from 'react';
import type { Activity } from '../../protocol/activity.ts';
import { tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { Store } from '../ui/store.ts';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';

/** `isOwnerCopy` marks the copy that is sent to the agent's owner, which alone names the running tool. */
export type LiveActivity = Activity & { isOwnerCopy: boolean };
type ActivityByDelivery = ReadonlyMap<string, LiveActivity>;

function createActivityStore({ live }: Session): Store<ActivityByDelivery> {
  const store = new Store<ActivityByDelivery>(new Map());
  live.listen({
    onEvent(event) {
      if (event.kind !== Kind.activity && event.kind !== Kind.receipt) return;
      const delivery = tagValue(event, 'delivery');
      if (delivery === undefined) return;
      const all = new Map(store.get());
      const isOwnerCopy = tagValue(event, 'p') !== undefined;
      // A receipt makes earlier activity obsolete. An owner gets two copies, and keeps the more detailed one.
      const before = all.get(delivery);
      if (event.kind === Kind.receipt) all.delete(delivery);
      else if (isOwnerCopy || !before?.isOwnerCopy) {
        const activity: Activity = JSON.parse(event.content);
        // Keep the last text while a tool runs. Otherwise the channel would jump at each tool call.
        all.set(delivery, { ...activity, text: activity.text || (before?.text ?? ''), isOwnerCopy: isOwnerCopy });
      }
      store.set(all);
    },
  });
  return store;
}

/** What an ask's turn is doing, if its host has reported any activity since the ask last changed. */
export function useActivity(delivery: string): LiveActivity | undefined {
  const store = usePerSession(createActivityStore);
  return useSyncExternalStore(store.subscribe, () => store.get().get(delivery));
}
