import { useSyncExternalStore } from 'react';
import type { Activity } from '../../protocol/activity.ts';
import { tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { Store } from '../ui/store.ts';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';

/** `isPersonal` marks a copy that is sent only to this user, and says more than the one that every reader gets. */
export type LiveActivity = Activity & { isPersonal: boolean };
type ActivityByDelivery = ReadonlyMap<string, LiveActivity>;

function createActivityStore({ live }: Session): Store<ActivityByDelivery> {
  const store = new Store<ActivityByDelivery>(new Map());
  live.listen({
    onEvent(event) {
      if (event.kind !== Kind.activity && event.kind !== Kind.receipt) return;
      const delivery = tagValue(event, 'delivery');
      if (delivery === undefined) return;
      const all = new Map(store.get());
      const isPersonal = tagValue(event, 'p') !== undefined;
      // A receipt makes earlier activity obsolete. Of two copies, the personal one is kept.
      const before = all.get(delivery);
      if (event.kind === Kind.receipt) all.delete(delivery);
      else if (isPersonal || !before?.isPersonal) {
        const activity: Activity = JSON.parse(event.content);
        // Keep the last text while a tool runs. Otherwise the channel would jump at each tool call.
        all.set(delivery, { ...activity, text: activity.text || (before?.text ?? ''), isPersonal });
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
