// The lists of tasks, kept up to date, and marking tasks as seen.
import { keepPreviousData, type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Input, Output } from '../../protocol/operations/index.ts';
import type { ListedTask } from '../../protocol/operations/task-lists.ts';
import { toastError } from '../ui/toast.tsx';
import { useSession } from '../workspace/session.ts';

const LISTS = ['tasks.overview', 'tasks.finished'] as const;
type ListName = (typeof LISTS)[number];

/** Rows stay once they are shown, so a list must not begin with a result that an earlier visit has left in the cache. */
export function useTaskList<Name extends ListName>(name: Name, input: Input<Name>): UseQueryResult<Output<Name>> {
  const { wilco } = useSession();
  return useQuery({
    queryKey: [name, input],
    queryFn: () => wilco.call(name, input),
    meta: { refreshOn: ['task', 'seenTasks', 'channel', 'availability'] },
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
}

export function useMarkSeen(): (tasks: ListedTask[], withOlder?: boolean) => void {
  const { wilco, queries } = useSession();
  return (tasks, withOlder) =>
    void wilco
      .call('tasks.markSeen', { tasks: tasks.map(({ id, updatedAt }) => ({ id, updatedAt })), withOlder })
      .then(
        () => queries.invalidateQueries({ predicate: ({ queryKey }) => LISTS.some((name) => name === queryKey[0]) }),
        toastError,
      );
}
