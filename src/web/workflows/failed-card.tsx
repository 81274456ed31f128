import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { WorkflowView } from '../../protocol/workflows.ts';
import { Card } from '../needs-you/card.tsx';
import { cardTitles } from '../needs-you/titles.ts';
import { paths } from '../paths.ts';
import { ErrorText } from '../ui/states.tsx';

/** A "Needs you" card. It stays until a run succeeds, or the workflow is saved again or deleted. */
export function FailedWorkflowCard({ workflow }: { workflow: WorkflowView }): ReactNode {
  const { id, name, lastRun } = workflow;
  const open = (
    <Link className="button" href={paths.workflow(id)}>
      Open the workflow
    </Link>
  );
  return (
    <Card icon={Workflow} tone="bad" title={cardTitles.workflows(workflow)} since={lastRun?.at} actions={open}>
      <p>
        <b>{name}</b>: <ErrorText error={lastRun?.error} />
      </p>
    </Card>
  );
}
