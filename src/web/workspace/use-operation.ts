import { keepPreviousData, type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Input, OperationName, Output } from '../../protocol/operations/index.ts';
import type { RefreshOptions } from './queries.ts';
import { useSession } from './session.ts';

interface Options extends RefreshOptions {
  /** Also refetch at this interval, in milliseconds, for changes that no update announces. */
  every?: number;
  enabled?: boolean;
  /** When the input changes, keep the old result until the new one arrives. */
  keepPrevious?: boolean;
  /** The result never changes, so it is fetched once. */
  isStatic?: boolean;
}

/**
 * Calls a read-only operation, and refetches when an update says that something in `refreshOn` has changed.
 * Components that make the same call share one request. Use `<Loaded>` to show the result.
 */
export function useOperation<Name extends OperationName>(
  name: Name,
  input: Input<Name>,
  { every, enabled, keepPrevious, isStatic, ...meta }: Options = {},
): UseQueryResult<Output<Name>> {
  const { wilco } = useSession();
  return useQuery({
    queryKey: [name, input],
    queryFn: () => wilco.call(name, input),
    meta,
    refetchInterval: every,
    enabled,
    staleTime: isStatic ? 'static' : 0,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}
