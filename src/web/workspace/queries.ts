import { focusManager, type Query, QueryClient } from '@tanstack/react-query';
import { WilcoError } from '../../protocol/errors.ts';
import type { Topic, Update } from '../../protocol/update-schemas.ts';
import { hasChanged } from '../../protocol/updates.ts';
import { coalesce } from './coalesce.ts';
import type { Live } from './live.ts';

export type RefreshOptions = {
  /** What the result depends on: a whole topic, or one id in it. */
  refreshOn?: ReadonlyArray<Topic | readonly [Topic, string]>;
};

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: RefreshOptions;
  }
}

const REFETCH_PAUSE_MS = 200;

const invalidates = (update: Update, { meta: { refreshOn = [] } = {} }: Query): boolean =>
  update.changed === 'everything' ||
  refreshOn.some((it) => (typeof it === 'string' ? hasChanged(update, it) : hasChanged(update, ...it)));

/** A cache of the results of operations that are called on demand. Updates say which to fetch again. */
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

  function refreshWhere(isStale: (query: Query) => boolean): void {
    // A hidden tab fetches everything again when it is shown.
    if (focusManager.isFocused()) client.getQueryCache().findAll({ predicate: isStale }).forEach(refresh);
  }
  live.listen({
    onUpdate: (update) => refreshWhere((query) => invalidates(update, query)),
    onResume: () => refreshWhere(({ state }) => state.fetchFailureCount > 0),
  });
  return client;
}
