import { Check, CircleCheck, CircleDashed, CircleX } from 'lucide-react';
import { type KeyboardEvent, type MouseEvent, type ReactNode, useRef } from 'react';
import { Link } from 'wouter';
import { type Clock, shortId } from '../../protocol/explain.ts';
import type { ListedTask } from '../../protocol/operations/task-lists.ts';
import { groupOf, isFinishedState, isUnseen } from '../../protocol/task-groups.ts';
import {
  branchRemarksOn,
  currentTitleOf,
  explainStuck,
  formatTaskCost,
  type NextStep,
  nextStepOf,
} from '../../protocol/task-status.ts';
import type { TaskState } from '../../protocol/tasks.ts';
import { formatSpan } from '../../protocol/time.ts';
import { CAN_GO_BACK, paths } from '../paths.ts';
import { useIsSettled } from '../questions/use-is-settled.ts';
import { PullRequestBadge } from '../review/pull-request-badge.tsx';
import { Counts } from '../review/summary.tsx';
import { useThreadPath } from '../review/use-thread-path.ts';
import { IconButton } from '../ui/button.tsx';
import { runShortcut } from '../ui/keys.ts';
import { Status, type Tone } from '../ui/status.tsx';
import { TextWithCode } from '../ui/text.tsx';
import { formatFullDateTime } from '../ui/time.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { focusRowAfter } from './focus.ts';
import { RowButton } from './row-button.tsx';

const TONES: Record<TaskState, Tone> = {
  working: 'busy',
  blocked: 'warn',
  review: 'warn',
  done: 'good',
  landed: 'good',
  failed: 'bad',
  discarded: 'quiet',
};

const CHECK_LOOKS = {
  running: { tone: 'busy', Icon: CircleDashed },
  passed: { tone: 'good', Icon: CircleCheck },
  failed: { tone: 'bad', Icon: CircleX },
};

function Facts({ task, clock }: { task: ListedTask; clock: Clock }): ReactNode {
  const { me } = useWorkspace();
  const { state, agents, by, waitsFor, updatedAt, createdAt, check, pullRequest } = task;
  const isOthersMove = groupOf(task, me.name) === 'waiting';
  const others = waitsFor.filter((name) => name !== me.name);
  const look = check && CHECK_LOOKS[check.status];
  return (
    <div className="task-facts">
      <Status tone={isOthersMove ? 'quiet' : TONES[state]}>{state}</Status>
      {isOthersMove && others.length > 0 && <span>waits for {others.join(' and ')}</span>}
      <span className="truncate">
        {agents.join(', ')}
        {by !== me.name && ` for ${by}`}
      </span>
      <span title={`Asked on ${formatFullDateTime(createdAt)}`}>{formatSpan(clock.now - updatedAt)} ago</span>
      {task.files > 0 && <Counts {...task} />}
      {look && (
        <span className="task-check" data-tone={look.tone}>
          <look.Icon /> Check {check.status}
        </span>
      )}
      {pullRequest && <PullRequestBadge pullRequest={pullRequest} />}
    </div>
  );
}

function Remarks({ task, step, clock }: { task: ListedTask; step: NextStep | null; clock: Clock }): ReactNode {
  const { me } = useWorkspace();
  const stuck = task.stuckOn && explainStuck(task.stuckOn, me.name, clock);
  // Its fix is a command, which a button makes needless.
  const hasButton = step !== null && step.type !== 'inspect';
  const remarks = [
    ...(stuck ? [{ cause: stuck.cause, fix: hasButton ? '' : stuck.fix }] : []),
    ...branchRemarksOn(task),
  ];
  return [...new Map(remarks.map((it) => [it.cause, it])).values()].map(({ cause, fix }) => (
    <div key={cause} className="task-remark">
      <p title={cause}>{cause}</p>
      {fix && (
        <p className="muted">
          <TextWithCode text={fix} />
        </p>
      )}
    </div>
  ));
}

/** A click just after its content has appeared or moved was aimed at something else. A key press has no such aim. */
function Settled({ children }: { children: ReactNode }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const isSettled = useIsSettled(element);
  function ignoreEarlyClick(event: MouseEvent): void {
    if (isSettled || event.detail === 0) return;
    event.preventDefault();
    event.stopPropagation();
  }
  return (
    <div ref={element} className="task-buttons" data-settled={isSettled} onClickCapture={ignoreEarlyClick}>
      {children}
    </div>
  );
}

export interface RowProps {
  task: ListedTask;
  clock: Clock;
  isGone?: boolean;
  /** It is dealt with, and only keeps its place. */
  isCleared?: boolean;
  /** Whether opening a finished task marks it as seen. */
  marksOnOpen: boolean;
  markSeen(tasks: ListedTask[]): void;
}

export function TaskRow({ task, clock, isGone, isCleared, marksOnOpen, markSeen }: RowProps): ReactNode {
  const { me } = useWorkspace();
  const step = nextStepOf(task, me.name);
  const thread = useThreadPath(task);
  const markThis = (): void => void (isUnseen(task) && markSeen([task]));
  const onOpen = (): void => void (marksOnOpen && markThis());

  function onKeyDown(event: KeyboardEvent<HTMLLIElement>): void {
    const row = event.currentTarget;
    runShortcut(event, {
      a: () => event.repeat || row.querySelector<HTMLElement>('.task-step > *')?.click(),
      e() {
        markThis();
        focusRowAfter(row);
      },
    });
  }
  return (
    <li className="task-row" data-task={task.id} data-cleared={isCleared || undefined} onKeyDown={onKeyDown}>
      <Link
        className="task-title truncate"
        dir="auto"
        href={thread ?? paths.task(task.id)}
        title={currentTitleOf(task)}
        state={CAN_GO_BACK}
        onClick={onOpen}
      >
        {currentTitleOf(task) || `Task ${shortId(task.id)}`}
      </Link>
      <span className="task-cost" data-unknown={task.costUsd === null || undefined}>
        <span className={task.costUsd === null ? '' : 'visually-hidden'}>cost </span>
        {formatTaskCost(task)}
      </span>
      <div className="task-details">
        {isGone ? (
          <p className="task-facts">It has changed, and is no longer in this list.</p>
        ) : (
          <>
            <Facts task={task} clock={clock} />
            <Remarks task={task} step={step} clock={clock} />
          </>
        )}
      </div>
      {!isGone && (
        <Settled key={step?.type}>
          <span className="task-step">
            <RowButton task={task} step={step} onOpen={onOpen} />
          </span>
          {isFinishedState(task.state) && (
            <IconButton
              small
              icon={Check}
              className="task-seen"
              label={task.isSeen ? 'Seen' : 'Mark as seen (E)'}
              aria-disabled={task.isSeen || undefined}
              onClick={markThis}
            />
          )}
        </Settled>
      )}
    </li>
  );
}
