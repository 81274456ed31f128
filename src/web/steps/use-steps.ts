import { type UseQueryResult, useQuery, useQueryClient } from '@tanstack/react-query';
import { useEffect } from 'react';
import { type AskSteps, refreshSteps } from '../../client/steps.ts';
import { tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { hasChanged } from '../../protocol/updates.ts';
import { coalesce } from '../workspace/coalesce.ts';
import { useSession } from '../workspace/session.ts';

const REFETCH_PAUSE_MS = 200;

/** An ask's plan and steps. They are fetched only while `isShown` and the tab is visible, and then only what changed. */
export function useSteps(delivery: string, isShown: boolean): UseQueryResult<AskSteps> {
  const { wilco, live } = useSession();
  const client = useQueryClient();
  useEffect(() => {
    if (!isShown) return undefined;
    const filter = { queryKey: ['steps', delivery] };
    const refetchSoon = coalesce(async () => {
      // A fetch that is in flight may have read its data before the change.
      if (client.isFetching(filter) > 0) await client.refetchQueries(filter, { cancelRefetch: false });
      await client.invalidateQueries(filter);
    }, REFETCH_PAUSE_MS);
    // A hidden tab fetches again when it is shown.
    const refetchIf = (isChanged: boolean): void => void (isChanged && !document.hidden && refetchSoon());
    return live.listen({
      onEvent: (event) => refetchIf(event.kind === Kind.stepsHint && tagValue(event, 'delivery') === delivery),
      onUpdate: (update) => refetchIf(hasChanged(update, 'delivery', delivery)),
      onResume: () => refetchIf(true),
    });
  }, [client, live, delivery, isShown]);
  return useQuery({
    queryKey: ['steps', delivery],
    queryFn: ({ queryKey }) => refreshSteps(wilco, delivery, client.getQueryData(queryKey)),
    enabled: isShown,
  });
}
