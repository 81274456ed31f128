// Chooses which diff is shown, and how.
import { PanelLeftClose, PanelLeftOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { DiffScope } from '../../protocol/diffs.ts';
import type { RevisionView } from '../../protocol/tasks.ts';
import { paths } from '../paths.ts';
import { IconButton } from '../ui/button.tsx';
import { Segments } from '../ui/segments.tsx';
import { useStore } from '../ui/store.ts';
import type { Task } from './queries.ts';
import { branchOf } from './revisions.ts';
import { useShortcuts } from './use-shortcuts.ts';
import { hidesFileList, isNarrow, prefersSplit } from './view-options.ts';

export interface ReviewProps {
  task: Task;
  revision: RevisionView;
  scope: DiffScope;
}

/** Returns a function that shows another diff of the task. It adds nothing to the history, so Back leaves the review. */
export function useShowDiff(task: string): (commit: string, scope: DiffScope) => void {
  const [, navigate] = useLocation();
  return (commit, scope) => navigate(paths.task(task, commit, scope), { replace: true, state: history.state });
}

interface SwitchProps {
  label: string;
  names: [off: string, on: string];
  isOn: boolean;
  onChange: (isOn: boolean) => void;
}

const Switch = ({ label, names, isOn, onChange }: SwitchProps): ReactNode => (
  <Segments label={label} options={names.map((name, index) => [index === 1, name])} value={isOn} onChange={onChange} />
);

export function Toolbar({ task, revision, scope, children }: ReviewProps & { children: ReactNode }): ReactNode {
  const showDiff = useShowDiff(task.id);
  const [isSplit, hasRoom] = [useStore(prefersSplit), !useStore(isNarrow)];
  const isListHidden = useStore(hidesFileList);
  const setScope = (isTurn: boolean): void => showDiff(revision.commit, isTurn ? 'turn' : 'task');
  useShortcuts({ t: () => setScope(scope === 'task'), v: () => hasRoom && prefersSplit.set(!isSplit) });
  const hasRepositories = new Set(task.branches.map(({ repository }) => repository)).size > 1;
  const describe = (it: RevisionView): string =>
    [`Revision ${it.number}`, hasRoom && it.agent, hasRepositories && branchOf(task, it)?.repository]
      .filter(Boolean)
      .join(' · ');
  return (
    <div className="review-toolbar">
      {hasRoom && (
        <IconButton
          icon={isListHidden ? PanelLeftOpen : PanelLeftClose}
          label={isListHidden ? 'Show the list of files' : 'Hide the list of files'}
          onClick={() => hidesFileList.set(!isListHidden)}
        />
      )}
      <select
        className="input"
        aria-label="Revision"
        value={revision.commit}
        onChange={({ target }) => showDiff(target.value, scope)}
      >
        {task.revisions.toReversed().map((it) => (
          <option key={it.commit} value={it.commit}>
            {describe(it)}
          </option>
        ))}
      </select>
      <Switch label="Changes of" names={['Whole task', 'Last turn']} isOn={scope === 'turn'} onChange={setScope} />
      {children}
      {hasRoom && (
        <Switch label="View" names={['Unified', 'Split']} isOn={isSplit} onChange={(it) => prefersSplit.set(it)} />
      )}
    </div>
  );
}
