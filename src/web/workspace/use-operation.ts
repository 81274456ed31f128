import { keepPreviousData, type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Input, OperationName, Output } from '../../protocol/operations/index.ts';
import type { Freshness } from './queries.ts';
import { useSession } from './session.ts';

interface Options extends Freshness {
  /** Fetch this often too, in milliseconds, for what no event announces. */
  every?: number;
  enabled?: boolean;
  /** When the input changes, keep the old result until the new one is there. */
  keepPrevious?: boolean;
}

/**
 * Calls an operation that only reads, and keeps its result fresh: after the events that `refreshOn` names, and after a
 * lost connection. Components that ask the same share one call. `<Loaded>` shows the result.
 */
export function useOperation<Name extends OperationName>(
  name: Name,
  input: Input<Name>,
  { every, enabled, keepPrevious, ...meta }: Options = {},
): UseQueryResult<Output<Name>> {
  const { wilco } = useSession();
  return useQuery({
    queryKey: [name, input],
    queryFn: () => wilco.call(name, input),
    meta,
    refetchInterval: every,
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}
