import { Bell, BellOff, CheckCheck } from 'lucide-react';
import { Fragment, type ReactNode, useMemo, useState } from 'react';
import { RuntimeQuestionCard } from '../questions/cards.tsx';
import { TaskCard } from '../review/need-card.tsx';
import { Button } from '../ui/button.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { useSteadyList } from '../ui/use-steady-list.ts';
import { FailedWorkflowCard } from '../workflows/failed-card.tsx';
import { useOperation } from '../workspace/use-operation.ts';
import { ApprovalCard } from './approval.tsx';
import { BrokenAgentCard, BudgetCard, DeclinedCard, EscalationCard, QuestionCard } from './cards.tsx';
import { useNeeds } from './count.ts';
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

interface ListedCard {
  id: string;
  lingers?: boolean;
  render(isGone: boolean): ReactNode;
}

/** Cards that block work come first. */
const listCards = (needs: Needs): ListedCard[] => [
  ...needs.approvals.map((it) => ({ id: it.id, render: () => <ApprovalCard request={it} /> })),
  ...needs.runtimeQuestions.map((it) => ({
    id: it.id,
    lingers: true,
    render: (isGone: boolean) => <RuntimeQuestionCard withQuote question={it} isGone={isGone} />,
  })),
  ...needs.questions.map((it) => ({ id: it.id, render: () => <QuestionCard ask={it} /> })),
  ...needs.budgets.map((it) => ({ id: `budget:${it.id}`, render: () => <BudgetCard ask={it} /> })),
  ...needs.escalations.map((it) => ({
    id: `stuck:${it.agent.pubkey}`,
    render: () => <EscalationCard escalation={it} />,
  })),
  ...needs.agents.map((it) => ({ id: it.pubkey, render: () => <BrokenAgentCard agent={it} /> })),
  ...needs.tasks.map((it) => ({ id: `task:${it.id}`, lingers: true, render: () => <TaskCard task={it} /> })),
  ...needs.workflows.map((it) => ({ id: it.id, render: () => <FailedWorkflowCard workflow={it} /> })),
  ...needs.declined.map((it) => ({ id: `declined:${it.id}`, render: () => <DeclinedCard ask={it} /> })),
];

function Cards({ needs }: { needs: Needs }): ReactNode {
  const listed = useMemo(() => listCards(needs), [needs]);
  const cards = useSteadyList(listed, ({ lingers = false }) => lingers);
  if (cards.length === 0) {
    return (
      <EmptyState icon={CheckCheck} title="Nothing needs you">
        Approvals, questions from agents, changes to review and work that stays stuck will show here.
      </EmptyState>
    );
  }
  return (
    <div className="stack">
      {cards.map(({ item, isGone }) => (
        <Fragment key={item.id}>{item.render(isGone)}</Fragment>
      ))}
    </div>
  );
}

/** If the relay could not load the needs for its updates, this call shows why. */
const FetchedCards = (): ReactNode => (
  <Loaded query={useOperation('needs', {})}>{(needs) => <Cards needs={needs} />}</Loaded>
);

export default function NeedsYouPage(): ReactNode {
  const needs = useNeeds();
  return (
    <Page narrow title="Needs you" actions={<NotifyButton />}>
      <div className="needs" tabIndex={-1}>
        {needs ? <Cards needs={needs} /> : <FetchedCards />}
      </div>
    </Page>
  );
}
