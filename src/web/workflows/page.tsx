import { Plus, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useRoute } from 'wouter';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { showDialog } from '../ui/dialogs.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { useOperation } from '../workspace/use-operation.ts';
import { Editor } from './editor.tsx';
import { formatWorkflowSummary, WorkflowStatus } from './status.tsx';
import { WorkflowPage } from './workflow.tsx';

const create = (): void => showDialog(<Editor />);

function WorkflowList(): ReactNode {
  const query = useOperation('workflows.list', {}, { refreshOn: ['workflow'] });
  const empty = (
    <EmptyState icon={Workflow} title="No workflows yet">
      A workflow asks an agent automatically: on a schedule, or in response to a webhook, a message or a reaction.
    </EmptyState>
  );
  return (
    <Page
      narrow
      title="Workflows"
      actions={
        <Button icon={Plus} onClick={create}>
          New workflow
        </Button>
      }
    >
      <Loaded query={query} empty={empty}>
        {(all) => (
          <ul className="list">
            {all.map((workflow) => (
              <li key={workflow.id}>
                <Link className="grow list-link" href={paths.workflow(workflow.id)}>
                  <b className="truncate">{workflow.name}</b>
                  <span className="truncate muted small-text">{formatWorkflowSummary(workflow)}</span>
                </Link>
                <span className="muted small-text">
                  <WorkflowStatus workflow={workflow} />
                </span>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Page>
  );
}

export default function WorkflowsPage(): ReactNode {
  const [, params] = useRoute<{ id: string }>(paths.workflow(':id'));
  return params ? <WorkflowPage key={params.id} id={params.id} /> : <WorkflowList />;
}
