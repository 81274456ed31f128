// The facts about a revision that both its card and its page show.
import './cards.css';
import { ChevronRight, CircleCheck, CircleDashed, CircleX, GitBranch, RotateCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { DiffStat } from '../../protocol/diffs.ts';
import type { TaskBranchView } from '../../protocol/tasks.ts';
import { IconButton } from '../ui/button.tsx';
import { Loaded } from '../ui/states.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { toTerminalText } from './diff/characters.ts';
import { formatCount } from './format.ts';
import { useTask } from './queries.ts';
import { describeState, openBranchOf, type RevisionProps } from './revisions.ts';

export const LineCounts = ({ added, removed }: Omit<DiffStat, 'files'>): ReactNode => (
  <span className="line-counts">
    <span data-tone="good">+{added.toLocaleString()}</span> <span data-tone="bad">−{removed.toLocaleString()}</span>
  </span>
);

export const Counts = ({ files, added, removed }: DiffStat): ReactNode => (
  <span className="counts">
    {formatCount(files, 'file')} <LineCounts added={added} removed={removed} />
  </span>
);

export const BranchName = ({ branch: { repository, name, baseBranch } }: { branch: TaskBranchView }): ReactNode => (
  <span className="row muted branch-name">
    <GitBranch />
    <span className="truncate" title={name}>
      {repository}: {baseBranch && `${baseBranch} ← `}
      {name}
    </span>
  </span>
);

export function RevisionState({ task, revision }: RevisionProps): ReactNode {
  const { tone, text } = describeState(task, revision, useWorkspace().me.name);
  return (
    <span className="revision-state" data-tone={tone}>
      {text}
    </span>
  );
}

/** A failure's cause is usually at the end. */
function scrollToEnd(element: HTMLElement | null): void {
  element?.scrollTo({ top: element.scrollHeight });
}

function CheckOutput({ task, revision }: RevisionProps): ReactNode {
  return (
    <Loaded query={useTask(task.id)}>
      {({ revisions }) => {
        const output = revisions.find(({ commit }) => commit === revision.commit)?.check?.output ?? '';
        return (
          // biome-ignore lint/a11y: a long output must be scrollable by keyboard, and so needs a role and a name
          <pre key={output} ref={scrollToEnd} className="check-output" tabIndex={0} role="group" aria-label="Output">
            {toTerminalText(output).trimEnd() || 'No output is stored for this check.'}
          </pre>
        );
      }}
    </Loaded>
  );
}

const CHECK_LOOKS = {
  running: { tone: 'busy', Icon: CircleDashed, text: 'Check running' },
  passed: { tone: 'good', Icon: CircleCheck, text: 'Check passed' },
  failed: { tone: 'bad', Icon: CircleX, text: 'Check failed' },
};

export function CheckResult({ task, revision }: RevisionProps): ReactNode {
  const { wilco, me } = useWorkspace();
  const [isOpen, setOpen] = useState(false);
  if (!revision.check) return null;
  const { tone, Icon, text } = CHECK_LOOKS[revision.check.status];
  const hasEnded = revision.check.status !== 'running';
  const hasOutput = hasEnded && revision.mayReadPatch;
  const branch = openBranchOf(task, revision);
  const label = (
    <>
      <Icon /> {text}
    </>
  );
  return (
    <div className="check" data-tone={tone}>
      <div className="row check-line">
        {hasOutput ? (
          <button type="button" className="check-status" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {label} <ChevronRight />
          </button>
        ) : (
          <span className="check-status">{label}</span>
        )}
        {hasEnded && branch?.owner === me.name && task.state !== 'working' && (
          <IconButton
            small
            icon={RotateCw}
            label="Run the check again"
            onClick={() => wilco.call('tasks.check', { branch: branch.id })}
          />
        )}
      </div>
      {hasOutput && isOpen && <CheckOutput task={task} revision={revision} />}
    </div>
  );
}
