import { useSyncExternalStore } from 'react';
import type { Activity } from '../../protocol/activity.ts';
import type { DeliveryView } from '../../protocol/delivery.ts';
import { tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { Store } from '../ui/store.ts';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';

/** `isPersonal` marks a copy that is sent only to this user, and says more than the one that every reader gets. */
export type LiveActivity = Activity & { isPersonal: boolean };
type ActivityByDelivery = ReadonlyMap<string, LiveActivity>;

const MAX_KEPT = 200;

function createActivityStore({ live }: Session): Store<ActivityByDelivery> {
  const store = new Store<ActivityByDelivery>(new Map());
  live.listen({
    onEvent(event) {
      if (event.kind !== Kind.activity) return;
      const activity: Activity = JSON.parse(event.content);
      const isPersonal = tagValue(event, 'p') !== undefined;
      const known = store.get().get(activity.delivery);
      const before = known?.revision === activity.revision ? known : undefined;
      // Of two copies, the personal one is kept.
      if (before?.isPersonal && !isPersonal) return;
      const others = [...store.get()].filter(([id]) => id !== activity.delivery).slice(-MAX_KEPT);
      // Keep the last text while a tool runs. Otherwise the channel would jump at each tool call.
      const text = activity.text || (before?.text ?? '');
      store.set(new Map(others).set(activity.delivery, { ...activity, text, isPersonal }));
    },
  });
  return store;
}

/** What an ask's turn is doing, if its host has reported any activity since the ask last changed. */
export function useActivity({ id, revision }: Pick<DeliveryView, 'id' | 'revision'>): LiveActivity | undefined {
  const store = usePerSession(createActivityStore);
  const activity = useSyncExternalStore(store.subscribe, () => store.get().get(id));
  return activity && activity.revision >= revision ? activity : undefined;
}
