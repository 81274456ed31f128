// All finished tasks, a page at a time.
import { SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Output } from '../../protocol/operations/index.ts';
import type { ListedTask } from '../../protocol/operations/task-lists.ts';
import { SECOND } from '../../protocol/time.ts';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { useClock } from '../workspace/use-clock.ts';
import { formatAfter, type ListAddress } from './filters.tsx';
import { useRowFocus } from './focus.ts';
import { useMarkSeen, useTaskList } from './queries.ts';
import { TaskRow } from './row.tsx';

/** A page keeps the rows that it began with. Newer tasks would push its last ones out under the reader. */
function useFirstRows(tasks: ListedTask[]): ListedTask[] {
  const [state, setState] = useState({ tasks, rows: tasks });
  if (state.tasks !== tasks) {
    const rows = state.rows.map((row) => tasks.find(({ id }) => id === row.id) ?? row);
    setState({ tasks, rows: rows.length > 0 ? rows : tasks });
  }
  return state.rows;
}

function Rows({ tasks, hasMore, address }: Output<'tasks.finished'> & { address: ListAddress }): ReactNode {
  const clock = useClock(10 * SECOND);
  const markSeen = useMarkSeen();
  const { listProps } = useRowFocus();
  const rows = useFirstRows(tasks);
  const [last] = useState(hasMore ? tasks.at(-1) : undefined);
  if (rows.length === 0) {
    const title = address.isFiltered ? 'No finished task matches these filters' : 'No task has finished';
    return <EmptyState icon={SearchX} title={title} />;
  }
  return (
    <div className="task-list" {...listProps}>
      <section className="task-group" aria-label="Finished tasks">
        <ul>
          {rows.map((task) => (
            <TaskRow key={task.id} {...{ task, clock, markSeen }} marksOnOpen={!address.isFiltered} />
          ))}
        </ul>
      </section>
      <footer className="row">
        {address.after && (
          <Link className="button" href={address.pathWith({})}>
            Newest
          </Link>
        )}
        {last && (
          <Link className="button" href={address.pathWith({ after: formatAfter(last) })}>
            Older
          </Link>
        )}
      </footer>
    </div>
  );
}

export function FinishedTasks({ address }: { address: ListAddress }): ReactNode {
  const query = useTaskList('tasks.finished', { ...address.filter, after: address.after });
  return <Loaded query={query}>{(data) => <Rows {...data} address={address} />}</Loaded>;
}
