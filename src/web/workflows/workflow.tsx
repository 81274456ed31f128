import { Pencil, Play, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { remove, run } from '../../client/workflows.ts';
import type { RunView, WorkflowView } from '../../protocol/workflows.ts';
import { CodeBlock } from '../markdown/code-block.tsx';
import { paths } from '../paths.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Collapsible } from '../ui/collapsible.tsx';
import { CopyField } from '../ui/copy.tsx';
import { showConfirmation, showDialog } from '../ui/dialogs.tsx';
import { Page } from '../ui/page.tsx';
import { InlineError, Loaded } from '../ui/states.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { Editor } from './editor.tsx';
import { formatWorkflowSummary, RunState, WorkflowStatus } from './status.tsx';

const triggers: Record<RunView['trigger'], string> = {
  message_posted: 'by a message',
  reaction_added: 'by a reaction',
  schedule: 'on schedule',
  webhook: 'by its webhook',
  manual: 'by hand',
};

function RunLine({ run }: { run: RunView }): ReactNode {
  const [first] = run.messages;
  return (
    <li className="small-text">
      <div className="grow stack tight">
        <div className="row">
          <span className="grow">
            {formatDateTime(run.at)} <span className="muted">{triggers[run.trigger]}</span>
          </span>
          {first && <Link href={paths.message(first)}>Message</Link>}
          <RunState run={run} />
        </div>
        {run.state === 'failed' ? <InlineError error={run.error} /> : run.error && <p className="muted">{run.error}</p>}
      </div>
    </li>
  );
}

function Runs({ id }: { id: string }): ReactNode {
  return (
    <Loaded
      query={useOperation('workflows.runs', { workflow: id, limit: 10 }, { refreshOn: [['workflow', id]] })}
      empty={<p className="muted">It has not run yet.</p>}
    >
      {(runs) => (
        <ul className="list" aria-label="Runs">
          {runs.map((each) => (
            <RunLine key={each.id} run={each} />
          ))}
        </ul>
      )}
    </Loaded>
  );
}

function Actions({ workflow }: { workflow: WorkflowView }): ReactNode {
  const { wilco, me, agents } = useWorkspace();
  const isMine = workflow.author === me.name;
  if (!isMine && !agents.some(({ name, owner }) => name === workflow.author && owner === me.name)) return null;
  const confirmDeletion = (): void =>
    showConfirmation(
      {
        title: 'Delete this workflow?',
        verb: 'Delete',
        onConfirm: () => remove(wilco, workflow).then(() => navigate(paths.workflows)),
      },
      'Its waiting runs will be cancelled. The messages that it has posted will stay.',
    );
  return (
    <>
      <Button icon={Play} onClick={() => run(wilco, workflow)}>
        Run now
      </Button>
      {isMine && <IconButton icon={Pencil} label="Edit" onClick={() => showDialog(<Editor editing={workflow} />)} />}
      <IconButton icon={Trash2} label="Delete" onClick={confirmDeletion} />
    </>
  );
}

function Details({ workflow }: { workflow: WorkflowView }): ReactNode {
  const { id, description, webhook, source } = workflow;
  return (
    <>
      <div className="stack tight">
        {description && <p>{description}</p>}
        <p className="muted small-text">{formatWorkflowSummary(workflow)}</p>
        <p className="small-text">
          <WorkflowStatus workflow={workflow} />
        </p>
      </div>
      {webhook && (
        <CopyField label="Webhook" hint="To start a run, POST a JSON object to this URL." text={webhook.url} />
      )}
      {webhook && (
        <Collapsible summary="Show its secret">
          <CopyField
            label="Secret"
            hint="Send it in the x-webhook-secret header, or use it as the secret of a GitHub webhook."
            text={webhook.secret}
          />
        </Collapsible>
      )}
      <section className="stack tight">
        <h2 className="list-title">Runs</h2>
        <Runs id={id} />
      </section>
      <section className="stack tight">
        <h2 className="list-title">File</h2>
        <CodeBlock code={source.trimEnd()} language="yaml" />
      </section>
    </>
  );
}

export function WorkflowPage({ id }: { id: string }): ReactNode {
  const query = useOperation('workflows.get', { workflow: id }, { refreshOn: ['workflow'] });
  return (
    <Page
      narrow
      title={query.data?.name ?? 'Workflow'}
      parent={{ title: 'Workflows', href: paths.workflows }}
      actions={query.data && <Actions workflow={query.data} />}
    >
      <div className="stack">
        <Loaded query={query}>{(workflow) => <Details workflow={workflow} />}</Loaded>
      </div>
    </Page>
  );
}
