import './agents.css';
import { Bot, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useRoute } from 'wouter';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState } from '../ui/states.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { AgentPage } from './agent.tsx';
import { AddAgentDialog } from './dialogs.tsx';
import { AgentTable } from './table.tsx';

export default function AgentsPage(): ReactNode {
  const { agents } = useWorkspace();
  const [, params] = useRoute<{ name: string }>(paths.agent(':name'));
  const [isAdding, setAdding] = useState(false);
  if (params) return <AgentPage name={params.name} />;

  const add = (
    <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
      Add an agent
    </Button>
  );
  return (
    <Page title="Agents" actions={add}>
      {agents.length > 0 ? (
        <AgentTable />
      ) : (
        <EmptyState icon={Bot} title="No agents yet">
          Add an agent to see here whether it is running and what it is doing.
        </EmptyState>
      )}
      {isAdding && <AddAgentDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}
