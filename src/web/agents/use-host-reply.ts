import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Wilco } from '../../client/wilco.ts';
import { useSession } from '../workspace/session.ts';

/** The start of the key of every host reply that goes out of date when the agent is edited. */
export const agentQueryKey = (pubkey: string): string[] => ['host', 'agent', pubkey];

/** Queries a host once on mount, and after that only on `refetch`, because each query is a signed command. */
export function useHostReply<Reply>(key: unknown[], request: (wilco: Wilco) => Promise<Reply>): UseQueryResult<Reply> {
  const { wilco } = useSession();
  return useQuery({ queryKey: ['host', ...key], queryFn: () => request(wilco), staleTime: 'static', gcTime: 0 });
}
