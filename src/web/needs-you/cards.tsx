import { CircleAlert, Gauge, Hourglass, MessageCircleQuestion, UserX } from 'lucide-react';
import { type FormEvent, type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { formatRespondTo } from '../../protocol/agent-text.ts';
import { explain } from '../../protocol/explain.ts';
import type { QuotedDelivery } from '../../protocol/operations/deliveries.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { MainControlButton } from '../agents/controls.tsx';
import { AgentStatus } from '../agents/properties.tsx';
import { DeliveryActions } from '../deliveries/actions.tsx';
import { DeliveryLine } from '../deliveries/line.tsx';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { TextWithCode } from '../ui/text.tsx';
import { useAction } from '../ui/use-action.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { useClock } from '../workspace/use-clock.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { Card, FullQuote, Quote, useAskMessage } from './card.tsx';
import { cardTitles, type Needs } from './titles.ts';

export function QuestionCard({ ask }: { ask: QuotedDelivery }): ReactNode {
  const { wilco } = useWorkspace();
  const [text, setText] = useState('');
  const reply = useAction((event: FormEvent) => {
    event.preventDefault();
    return wilco.answer(ask, text);
  });
  const actions = (
    <form className="need-reply row grow" onSubmit={reply.run}>
      <input
        className="input grow"
        required
        pattern=".*\S.*"
        aria-label={`Reply to ${ask.from}`}
        placeholder={`Reply to ${ask.from}`}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <Button type="submit" variant="primary" busy={reply.busy}>
        Reply
      </Button>
      <Button variant="quiet" onClick={() => wilco.call('ack', { id: ask.id })} title="Mark as seen without replying">
        Dismiss
      </Button>
    </form>
  );
  const title = cardTitles.questions(ask);
  return (
    <Card icon={MessageCircleQuestion} tone="busy" title={title} since={ask.createdAt} actions={actions}>
      <FullQuote ask={ask} />
    </Card>
  );
}

export function BudgetCard({ ask }: { ask: QuotedDelivery }): ReactNode {
  const title = cardTitles.budgets(ask);
  return (
    <Card icon={Gauge} tone="warn" title={title} since={ask.since} actions={<DeliveryActions delivery={ask} />}>
      <Quote delivery={ask} text={ask.text} />
      <DeliveryLine delivery={ask} hideActions />
    </Card>
  );
}

export function DeclinedCard({ ask }: { ask: QuotedDelivery }): ReactNode {
  const { wilco, agents } = useWorkspace();
  const agent = agents.find(({ name }) => name === ask.to);
  const shownText = useAskMessage(ask).data?.text;
  const { cause, fix } = explain(ask, useClock(null));
  const actions = (
    <>
      <DeliveryActions delivery={ask} shownText={shownText} />
      <Button variant="quiet" onClick={() => wilco.call('needs.dismiss', { delivery: ask.id })}>
        Dismiss
      </Button>
    </>
  );
  const title = cardTitles.declined(ask);
  const { sandboxRefusal: refusal, resetRefusal } = ask.circumstances;
  if (resetRefusal)
    return (
      <Card icon={UserX} tone="warn" title={title} since={ask.since} actions={ask.may.length > 0 && actions}>
        <FullQuote ask={ask} />
        <p className="muted">
          <TextWithCode text={`${cause}. ${fix}`} />
        </p>
      </Card>
    );
  return (
    <Card icon={UserX} tone="quiet" title={title} since={ask.since} actions={actions}>
      <FullQuote ask={ask} />
      <p className="muted">
        {refusal
          ? `${ask.to} has no sandbox and asks for no approval, so it could do for ${refusal.askers.join(' and ')} what a sandbox forbids. `
          : agent && `${ask.to} answers ${formatRespondTo(agent)}. `}
        {ask.origin !== ask.from && `${ask.origin} started this chain. `}
        Anyone who may ask this agent can make it run code on its machine.
      </p>
    </Card>
  );
}

const AgentActions = ({ agent, showFix = true }: { agent: AgentView; showFix?: boolean }): ReactNode => (
  <>
    {showFix && <MainControlButton agent={agent} onlyFixes />}
    <Link className="button" href={paths.agent(agent.name)}>
      See {agent.name}
    </Link>
  </>
);

export function EscalationCard({ escalation }: { escalation: Needs['escalations'][number] }): ReactNode {
  const { agent, count, since, deliveries } = escalation;
  const title = cardTitles.escalations(escalation);
  return (
    <Card
      icon={Hourglass}
      tone="warn"
      title={title}
      since={since}
      actions={<AgentActions agent={agent} showFix={deliveries.length === 0} />}
    >
      {deliveries.map((ask) => (
        <div key={ask.id}>
          <Quote delivery={ask} text={ask.text} />
          <DeliveryLine delivery={ask} />
        </div>
      ))}
      {count > deliveries.length && (
        <p className="row muted">
          {count - deliveries.length} not shown here. <AgentStatus agent={agent} />
        </p>
      )}
    </Card>
  );
}

export function BrokenAgentCard({ agent }: { agent: AgentView }): ReactNode {
  const { lastError } = agent;
  const title = cardTitles.agents(agent);
  return (
    <Card icon={CircleAlert} tone="bad" title={title} since={lastError?.at} actions={<AgentActions agent={agent} />}>
      {lastError && <Verbatim>{lastError.text}</Verbatim>}
    </Card>
  );
}
