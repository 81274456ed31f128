import './needs-you.css';
import { Bell, BellOff, CheckCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '../ui/button.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { FailedWorkflowCard } from '../workflows/failed-card.tsx';
import { ApprovalCard } from './approval.tsx';
import { BrokenAgentCard, BudgetCard, DeclinedCard, EscalationCard, QuestionCard } from './cards.tsx';
import { toNotifications, useNeeds } from './count.ts';
import { areNotificationsOn, setNotifications } from './notifications.ts';
import type { Needs } from './titles.ts';

function NotifyButton(): ReactNode {
  const [isOn, setOn] = useState(areNotificationsOn);
  async function toggle(): Promise<void> {
    await setNotifications(!isOn);
    setOn(!isOn);
  }
  return (
    <Button icon={isOn ? BellOff : Bell} onClick={toggle}>
      {isOn ? 'Stop notifying' : 'Notify me'}
    </Button>
  );
}

/** Cards that block work come first. */
function Cards({ needs }: { needs: Needs }): ReactNode {
  if (toNotifications(needs).length === 0) {
    return (
      <EmptyState icon={CheckCheck} title="Nothing needs you">
        Approvals, questions from agents and work that stays stuck will show here.
      </EmptyState>
    );
  }
  return (
    <div className="stack">
      {needs.approvals.map((it) => (
        <ApprovalCard key={it.id} request={it} />
      ))}
      {needs.questions.map((it) => (
        <QuestionCard key={it.id} ask={it} />
      ))}
      {needs.budgets.map((it) => (
        <BudgetCard key={it.id} ask={it} />
      ))}
      {needs.escalations.map((it) => (
        <EscalationCard key={it.agent.pubkey} escalation={it} />
      ))}
      {needs.agents.map((it) => (
        <BrokenAgentCard key={it.pubkey} agent={it} />
      ))}
      {needs.workflows.map((it) => (
        <FailedWorkflowCard key={it.id} workflow={it} />
      ))}
      {needs.declined.map((it) => (
        <DeclinedCard key={it.id} ask={it} />
      ))}
    </div>
  );
}

export default function NeedsYouPage(): ReactNode {
  return (
    <Page narrow title="Needs you" actions={<NotifyButton />}>
      <div className="needs" tabIndex={-1}>
        <Loaded query={useNeeds()}>{(needs) => <Cards needs={needs} />}</Loaded>
      </div>
    </Page>
  );
}
