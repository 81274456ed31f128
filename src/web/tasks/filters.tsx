// The filters and the page of the list, which are kept in the URL.
import type { ReactNode } from 'react';
import { useLocation, useSearchParams } from 'wouter';
import type { TaskFilter } from '../../protocol/operations/task-lists.ts';
import { taskStateSchema } from '../../protocol/tasks.ts';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';

const FILTERS = ['agent', 'by', 'state'] as const;
type FilterName = (typeof FILTERS)[number];
type Query = Record<string, string | undefined>;

export interface ListAddress {
  filter: TaskFilter;
  isFiltered: boolean;
  /** Whether this is the list of all finished tasks, and not the overview. */
  isFinishedList: boolean;
  after: { id: string; updatedAt: number } | undefined;
  /** The path of the first page of this list with some changes. Undefined removes a parameter. */
  pathWith(changes: Query): string;
}

export const formatAfter = ({ id, updatedAt }: NonNullable<ListAddress['after']>): string =>
  `${Math.ceil(updatedAt)}-${id}`;

export function useListAddress(): ListAddress {
  const [search] = useSearchParams();
  const [agent, by, state] = FILTERS.map((name) => search.get(name) || undefined);
  const states = taskStateSchema.options.filter((it) => state?.split(',').includes(it));
  const [, updatedAt, id] = /^(\d{1,15})-([0-9a-f]{64})$/.exec(search.get('after') ?? '') ?? [];
  const view = search.get('view') === 'finished' ? 'finished' : undefined;
  return {
    filter: { agent, by, states: states.length > 0 ? states : undefined },
    isFiltered: Boolean(agent || by || states.length > 0),
    isFinishedList: view !== undefined,
    after: id ? { id, updatedAt: Number(updatedAt) } : undefined,
    pathWith: (changes) => paths.tasks({ view, agent, by, state: states.join(), ...changes }),
  };
}

export function Filters({ address }: { address: ListAddress }): ReactNode {
  const { members, agents } = useWorkspace();
  const [, navigate] = useLocation();
  const { filter, isFiltered, pathWith } = address;
  const people = members.filter(({ type }) => type === 'person');

  const select = (name: FilterName, label: string, any: string, options: string[], value = ''): ReactNode => (
    <select
      className="input"
      aria-label={label}
      value={value}
      // A list takes every letter, so this is the way back to the shortcuts.
      onKeyDown={({ key, currentTarget }) => key === 'Escape' && currentTarget.blur()}
      onChange={({ target }) => navigate(pathWith({ [name]: target.value }), { replace: true })}
    >
      <option value="">{any}</option>
      {/* A link can name a value that is not among the options. */}
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
  const namesOf = (some: Array<{ name: string }>): string[] => some.map(({ name }) => name);
  const cleared = Object.fromEntries(FILTERS.map((name) => [name, undefined]));
  return (
    <search className="task-filters" aria-label="Filter the tasks">
      {select('agent', 'Agent', 'Any agent', namesOf(agents), filter.agent)}
      {select('by', 'Asked by', 'Anyone', namesOf(people), filter.by)}
      {select('state', 'State', 'Any state', taskStateSchema.options, filter.states?.join())}
      {isFiltered && (
        <Button variant="quiet" onClick={() => navigate(pathWith(cleared))}>
          Clear the filters
        </Button>
      )}
    </search>
  );
}
