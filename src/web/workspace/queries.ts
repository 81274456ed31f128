import { focusManager, type Query, QueryClient } from '@tanstack/react-query';
import { WilcoError } from '../../protocol/errors.ts';
import type { NostrEvent } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { coalesce } from './coalesce.ts';
import type { Live } from './live.ts';

export type Freshness = {
  /** The kinds of event after which a result may be out of date. */
  refreshOn?: readonly number[];
  /** Follow status hints in a hidden tab too. */
  inBackground?: boolean;
};

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: Freshness;
  }
}

const PAUSE = 200;

function outdates({ kind }: NostrEvent, { meta: { refreshOn = [], inBackground } = {} }: Query): boolean {
  // A hint follows every write, and a tab fetches all again when it is shown.
  const canWait = kind === Kind.statusHint && !inBackground && !focusManager.isFocused();
  return refreshOn.includes(kind) && !canWait;
}

/** A cache of operations' results. Pushes are hints: an event only says which of them to fetch again. */
export function liveQueries(live: Pick<Live, 'listen'>): QueryClient {
  const retry = (failures: number, error: Error): boolean =>
    failures < 2 && error instanceof WilcoError && error.retryable;
  // The relay may be on this very machine, so the browser's idea of being offline says nothing.
  const client = new QueryClient({ defaultOptions: { queries: { retry, networkMode: 'always' } } });
  const refreshers = new WeakMap<Query, () => void>();

  function refresh(query: Query): void {
    const filter = { queryKey: query.queryKey, exact: true };
    const again = async (): Promise<void> => {
      // A fetch that is under way may have read too early.
      if (query.state.fetchStatus === 'fetching') await client.refetchQueries(filter, { cancelRefetch: false });
      await client.invalidateQueries(filter);
    };
    if (!refreshers.has(query)) refreshers.set(query, coalesce(again, PAUSE));
    refreshers.get(query)?.();
  }

  const all = (): Query[] => client.getQueryCache().getAll();
  live.listen({
    onEvent: (event) =>
      all()
        .filter((query) => outdates(event, query))
        .forEach(refresh),
    onResume: () => all().forEach(refresh),
  });
  return client;
}
