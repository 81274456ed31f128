import { useSyncExternalStore } from 'react';
import type { Activity } from '../../protocol/activity.ts';
import { tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { Store } from '../ui/store.ts';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';

/** Only the owner's copy says anything about the tool. */
export type Heard = Activity & { isOwners: boolean };
type ByDelivery = ReadonlyMap<string, Heard>;

function follow({ live }: Session): Store<ByDelivery> {
  const store = new Store<ByDelivery>(new Map());
  live.listen({
    onEvent(event) {
      if (event.kind !== Kind.activity && event.kind !== Kind.receipt) return;
      const [all, delivery] = [new Map(store.get()), tagValue(event, 'delivery') ?? ''];
      const isOwners = tagValue(event, 'p') !== undefined;
      // A receipt ends what was said before it. An owner gets two copies, and keeps the fuller one.
      const before = all.get(delivery);
      if (event.kind === Kind.receipt) all.delete(delivery);
      else if (isOwners || !before?.isOwners) {
        const activity: Activity = JSON.parse(event.content);
        // The last words stay while a tool runs, or the channel would jump at each call.
        all.set(delivery, { ...activity, text: activity.text || (before?.text ?? ''), isOwners });
      }
      store.set(all);
    },
  });
  return store;
}

/** What the turn that serves an ask is doing, if its host has said so since the ask last changed. */
export function useActivity(delivery: string): Heard | undefined {
  const store = usePerSession(follow);
  return useSyncExternalStore(store.subscribe, () => store.get().get(delivery));
}
