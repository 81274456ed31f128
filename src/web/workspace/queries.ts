import { focusManager, type Query, QueryClient } from '@tanstack/react-query';
import { WilcoError } from '../../protocol/errors.ts';
import type { NostrEvent } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { coalesce } from './coalesce.ts';
import type { Live } from './live.ts';

export type RefreshOptions = {
  /** The kinds of event after which a result may be out of date. */
  refreshOn?: readonly number[];
  /** Refresh on status hints even while the tab is hidden. */
  inBackground?: boolean;
};

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: RefreshOptions;
  }
}

const REFETCH_PAUSE_MS = 200;

function invalidates({ kind }: NostrEvent, { meta: { refreshOn = [], inBackground } = {} }: Query): boolean {
  // A hint follows every write. A hidden tab can ignore hints, because it refetches everything when it is shown.
  const canWait = kind === Kind.statusHint && !inBackground && !focusManager.isFocused();
  return refreshOn.includes(kind) && !canWait;
}

/** A cache of operation results. Events are only hints about which results to fetch again. */
export function createQueryClient(live: Pick<Live, 'listen'>): QueryClient {
  const retry = (failures: number, error: Error): boolean =>
    failures < 2 && error instanceof WilcoError && error.retryable;
  // The relay may be on this machine, so it can be reachable while the browser thinks it is offline.
  const client = new QueryClient({ defaultOptions: { queries: { retry, networkMode: 'always' } } });
  const refreshers = new WeakMap<Query, () => void>();

  function refresh(query: Query): void {
    const filter = { queryKey: query.queryKey, exact: true };
    const refetch = async (): Promise<void> => {
      // A fetch that is in flight may have read its data before the change.
      if (query.state.fetchStatus === 'fetching') await client.refetchQueries(filter, { cancelRefetch: false });
      await client.invalidateQueries(filter);
    };
    if (!refreshers.has(query)) refreshers.set(query, coalesce(refetch, REFETCH_PAUSE_MS));
    refreshers.get(query)?.();
  }

  const all = (): Query[] => client.getQueryCache().getAll();
  live.listen({
    onEvent: (event) =>
      all()
        .filter((query) => invalidates(event, query))
        .forEach(refresh),
    onResume: () => all().forEach(refresh),
  });
  return client;
}
