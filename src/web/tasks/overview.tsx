// The open tasks and those that the user has not seen, grouped by whose move it is.
import { CheckCheck, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { limits } from '../../protocol/limits.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { TASKS_PER_GROUP } from '../../protocol/operations/task-lists.ts';
import { GROUP_TITLES, groupOf, isUnseen, type TaskGroup, taskGroups } from '../../protocol/task-groups.ts';
import { formatTotalCost } from '../../protocol/task-status.ts';
import { SECOND } from '../../protocol/time.ts';
import { useShortcuts } from '../review/use-shortcuts.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { useClock } from '../workspace/use-clock.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import type { ListAddress } from './filters.tsx';
import { useRowFocus } from './focus.ts';
import { type PlacedTask, placeTasks } from './placement.ts';
import { useMarkSeen, useTaskList } from './queries.ts';
import { TaskRow } from './row.tsx';

const SUMMARY_WORDS: Partial<Record<TaskGroup, string>> = {
  needsMe: 'for you',
  working: 'working',
  waiting: 'waiting',
  finished: 'finished',
};

interface GroupsProps {
  overview: Output<'tasks.overview'>;
  address: ListAddress;
  /** Undefined once the relay can list no more. */
  onShowMore: (() => void) | undefined;
}

function usePlacedTasks(overview: Output<'tasks.overview'>, viewer: string, held: string[]): PlacedTask[] {
  const [state, setState] = useState(() => ({ overview, held, placed: placeTasks([], overview, viewer) }));
  if (state.overview !== overview || state.held !== held)
    setState({ overview, held, placed: placeTasks(state.placed, overview, viewer, held) });
  return state.placed;
}

/** The whole list in one line, since its last groups may be below the screen. */
function Summary({ tasks, truncated }: Output<'tasks.overview'>): ReactNode {
  const { me } = useWorkspace();
  const counts = taskGroups.flatMap((group) => {
    const { length } = tasks.filter((task) => groupOf(task, me.name) === group);
    const words = SUMMARY_WORDS[group];
    return length > 0 && words ? `${length}${truncated.includes(group) ? '+' : ''} ${words}` : [];
  });
  const current = tasks.filter(({ isSeen }) => !isSeen);
  const hasMore = truncated.some((group) => group !== 'seen');
  return (
    <p className="task-summary" role="status">
      {counts.length > 0 ? [...counts, formatTotalCost(current, hasMore)].join(' · ') : 'Nothing is open or new'}
    </p>
  );
}

function Groups({ overview, address, onShowMore }: GroupsProps): ReactNode {
  const { tasks, truncated } = overview;
  const { me } = useWorkspace();
  const clock = useClock(10 * SECOND);
  const markSeen = useMarkSeen();
  const { held, listProps } = useRowFocus();
  const placed = usePlacedTasks(overview, me.name, held);
  const unseen = tasks.filter(isUnseen);
  const withOlder = !address.isFiltered && truncated.includes('finished');
  const markAll = (): void => void (unseen.length > 0 && markSeen(unseen, withOlder));
  // Not Shift E, which Caps Lock would make of the key that marks one task.
  useShortcuts({ M: markAll });

  function section(group: TaskGroup): ReactNode {
    const rows = placed.filter((it) => it.group === group);
    if (rows.length === 0) return null;
    const isCleared = ({ task, isGone }: PlacedTask): boolean => isGone || groupOf(task, me.name) !== group;
    const cost = formatTotalCost(
      rows.map(({ task }) => task),
      truncated.includes(group),
    );
    return (
      <section key={group} className="task-group" data-group={group} aria-label={GROUP_TITLES[group]}>
        <header className="row">
          <h2>{GROUP_TITLES[group]}</h2>
          <span className="grow muted small-text">{cost}</span>
          {group === 'finished' && (
            <Button
              small
              variant="quiet"
              icon={CheckCheck}
              busy={unseen.length === 0}
              title="Shift M"
              onClick={markAll}
            >
              {withOlder ? 'Mark these and older as seen' : 'Mark all as seen'}
            </Button>
          )}
        </header>
        {group === 'finished' && (
          <p className="task-hint muted small-text">
            Each stays here until you {address.isFiltered ? '' : 'open it or '}mark it as seen.
          </p>
        )}
        <ul>
          {rows.map((row) => (
            <TaskRow
              key={row.task.id}
              {...{ task: row.task, isGone: row.isGone, clock, markSeen }}
              isCleared={isCleared(row)}
              marksOnOpen={!address.isFiltered}
            />
          ))}
        </ul>
        {truncated.includes(group) &&
          group !== 'seen' &&
          (onShowMore ? (
            <Button small onClick={onShowMore}>
              Show more
            </Button>
          ) : (
            <p className="muted small-text">There are more. Add a filter to see them.</p>
          ))}
      </section>
    );
  }

  const older = (
    <Link className="button" href={address.pathWith({ view: 'finished' })}>
      All finished tasks
    </Link>
  );
  if (placed.length === 0) {
    return address.isFiltered ? (
      <EmptyState icon={SearchX} title="No task matches these filters" />
    ) : (
      <EmptyState icon={CheckCheck} title="No task is open or new" action={older}>
        Mention an agent to start a task. It shows here while it is open, and then until you mark it as seen.
      </EmptyState>
    );
  }
  return (
    <div className="task-list" {...listProps}>
      <Summary tasks={tasks} truncated={truncated} />
      {taskGroups.map(section)}
      <footer className="row">{older}</footer>
    </div>
  );
}

export function Overview({ address }: { address: ListAddress }): ReactNode {
  const [limit, setLimit] = useState(TASKS_PER_GROUP);
  const query = useTaskList('tasks.overview', { ...address.filter, withSeen: address.isFiltered, limit });
  const showMore = (): void => setLimit(Math.min(2 * limit, limits.eventsPerFilter));
  return (
    <Loaded query={query}>
      {(data) => (
        <Groups overview={data} address={address} onShowMore={limit < limits.eventsPerFilter ? showMore : undefined} />
      )}
    </Loaded>
  );
}
