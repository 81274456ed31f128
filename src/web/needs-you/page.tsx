import './needs-you.css';
import { Bell, BellOff, CheckCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '../ui/button.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { FailedWorkflow } from '../workflows/need.tsx';
import { Approval } from './approval.tsx';
import { Broken, Budget, Declined, Escalation, Question } from './cards.tsx';
import { newsIn, useNeeds } from './count.ts';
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
  if (newsIn(needs).length === 0) {
    return (
      <Empty icon={CheckCheck} title="Nothing needs you">
        Approvals, questions from agents and work that stays stuck will show here.
      </Empty>
    );
  }
  return (
    <div className="stack">
      {needs.approvals.map((it) => (
        <Approval key={it.id} request={it} />
      ))}
      {needs.questions.map((it) => (
        <Question key={it.id} ask={it} />
      ))}
      {needs.budgets.map((it) => (
        <Budget key={it.id} ask={it} />
      ))}
      {needs.escalations.map((it) => (
        <Escalation key={it.agent.pubkey} escalation={it} />
      ))}
      {needs.agents.map((it) => (
        <Broken key={it.pubkey} agent={it} />
      ))}
      {needs.workflows.map((it) => (
        <FailedWorkflow key={it.id} workflow={it} />
      ))}
      {needs.declined.map((it) => (
        <Declined key={it.id} ask={it} />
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
