import type { ReactNode } from 'react';
import { placeOf, type RunView, type WorkflowView } from '../../protocol/workflows.ts';
import { Status, type Tone } from '../ui/status.tsx';
import { formatMoment } from '../ui/time.ts';

const states: Record<RunView['state'], [Tone, string]> = {
  pending: ['busy', 'Running'],
  waiting: ['busy', 'Waiting'],
  done: ['good', 'Done'],
  failed: ['bad', 'Failed'],
  cancelled: ['quiet', 'Cancelled'],
};

export const summaryOf = (workflow: WorkflowView): string =>
  [placeOf(workflow), workflow.trigger, `by ${workflow.author}`].join(' · ');

export function RunState({ run: { state, until } }: { run: RunView }): ReactNode {
  const [tone, label] = states[state];
  return <Status tone={tone}>{until === null ? label : `${label} until ${formatMoment(until)}`}</Status>;
}

export function Standing({ workflow: { enabled, lastRun, nextAt } }: { workflow: WorkflowView }): ReactNode {
  if (lastRun?.state === 'failed') return <Status tone="bad">Failed {formatMoment(lastRun.at)}</Status>;
  if (!enabled) return <Status tone="quiet">Switched off</Status>;
  if (nextAt) return <Status tone="good">Next {formatMoment(nextAt)}</Status>;
  return <Status tone="good">{lastRun ? `Ran ${formatMoment(lastRun.at)}` : 'Ready'}</Status>;
}
