import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Wilco } from '../../client/wilco.ts';
import { useSession } from '../workspace/session.ts';

/** Asks a host once, when the component appears, and again only on request: each time is a signed command. */
export function useHostReply<Reply>(key: unknown[], ask: (wilco: Wilco) => Promise<Reply>): UseQueryResult<Reply> {
  const { wilco } = useSession();
  return useQuery({ queryKey: ['host', ...key], queryFn: () => ask(wilco), staleTime: 'static', gcTime: 0 });
}
