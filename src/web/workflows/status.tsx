import type { ReactNode } from 'react';
import { formatWorkflowChannel, type RunView, type WorkflowView } from '../../protocol/workflows.ts';
import { Status, type Tone } from '../ui/status.tsx';
import { formatDateTime } from '../ui/time.ts';

const states: Record<RunView['state'], [Tone, string]> = {
  pending: ['busy', 'Running'],
  waiting: ['busy', 'Waiting'],
  done: ['good', 'Done'],
  failed: ['bad', 'Failed'],
  cancelled: ['quiet', 'Cancelled'],
};

export const formatWorkflowSummary = (workflow: WorkflowView): string =>
  [formatWorkflowChannel(workflow), workflow.trigger, `by ${workflow.author}`].join(' · ');

export function RunState({ run: { state, until } }: { run: RunView }): ReactNode {
  const [tone, label] = states[state];
  return <Status tone={tone}>{until === null ? label : `${label} until ${formatDateTime(until)}`}</Status>;
}

export function WorkflowStatus({ workflow: { enabled, lastRun, nextAt } }: { workflow: WorkflowView }): ReactNode {
  if (lastRun?.state === 'failed') return <Status tone="bad">Failed {formatDateTime(lastRun.at)}</Status>;
  if (!enabled) return <Status tone="quiet">Switched off</Status>;
  if (nextAt) return <Status tone="good">Next {formatDateTime(nextAt)}</Status>;
  return <Status tone="good">{lastRun ? `Ran ${formatDateTime(lastRun.at)}` : 'Ready'}</Status>;
}
