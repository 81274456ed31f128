import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { formatRespondTo, formatSandbox, formatUsage } from '../../protocol/agent-text.ts';
import { formatConfirmation } from '../../protocol/confirmation.ts';
import { waitsForPerson } from '../../protocol/delivery.ts';
import { normalizeHandle } from '../../protocol/handles.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { AgentMemory } from '../memory/memory.tsx';
import { paths } from '../paths.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { TextWithCode } from '../ui/text.tsx';
import { formatDateTime } from '../ui/time.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { AnswerChart } from './answer-chart.tsx';
import { DayChart, HistoryTable, useAgentHistories } from './charts.tsx';
import { AgentMenu, MainControlButton, useIsMyHostedAgent } from './controls.tsx';
import { Logs } from './logs.tsx';
import { AgentActivity, AgentStatus, formatHosts, TypeTag, terminalChatProperties } from './properties.tsx';
import { AgentRules } from './rules.tsx';
import { SettingsSummary } from './settings-summary.tsx';

function Properties({ agent }: { agent: AgentView }): ReactNode {
  const member = useWorkspace().members.find(({ pubkey }) => pubkey === agent.pubkey);
  const properties = Object.entries({
    Owner: agent.owner,
    Host: formatHosts(agent),
    Waiting: agent.awaitsConfirmation && <TextWithCode text={formatConfirmation(agent)} />,
    Sandbox: formatSandbox(agent),
    'Who may ask': formatRespondTo(agent),
    ...terminalChatProperties(member),
    Queue: String(agent.queue),
    Today: formatUsage(agent),
    Restarts: agent.restarts,
  });
  return (
    <dl className="properties">
      {properties
        .filter(([, value]) => value)
        .map(([term, value]) => (
          <div key={term}>
            <dt className="muted">{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

function Details({ agent }: { agent: AgentView }): ReactNode {
  const { name, lastError } = agent;
  const isMyHosted = useIsMyHostedAgent(agent);
  return (
    <div className="agent-details stack">
      <div className="row agent-summary">
        <Avatar name={name} agent size={40} />
        <div className="grow">
          <div className="row">
            <AgentStatus agent={agent} />
            <TypeTag agent={agent} />
          </div>
          <p className="subtext">
            <AgentActivity agent={agent} />
          </p>
        </div>
        {isMyHosted && waitsForPerson(agent.reason) && (
          <Link className="button primary" href={paths.needsYou}>
            Review
          </Link>
        )}
      </div>
      <Properties agent={agent} />
      {lastError && (
        <section className="stack tight">
          <h2>Last error, at {formatDateTime(lastError.at)}</h2>
          <Verbatim>{lastError.text}</Verbatim>
        </section>
      )}
      {isMyHosted && <SettingsSummary agent={agent} />}
      {isMyHosted && <AgentRules agent={agent} />}
      <Loaded query={useAgentHistories()}>
        {({ agents }) =>
          agents
            .filter((it) => it.name === name)
            .map((history) => (
              <div key={name} className="stack">
                <DayChart history={history} />
                <AnswerChart history={history} />
                <HistoryTable history={history} />
              </div>
            ))
        }
      </Loaded>
      <AgentMemory agent={agent} />
      {isMyHosted && <Logs key={agent.pubkey} agent={agent} />}
    </div>
  );
}

export function AgentPage({ name }: { name: string }): ReactNode {
  const agent = useWorkspace().agents.find((it) => it.name === normalizeHandle(name));
  const allAgentsLink = (
    <Link className="button" href={paths.agents}>
      All agents
    </Link>
  );
  if (!agent) {
    return (
      <Page title="Agents">
        <EmptyState icon={Bot} title={`There is no agent called ${name}`} action={allAgentsLink} />
      </Page>
    );
  }
  const actions = (
    <>
      <MainControlButton agent={agent} />
      <AgentMenu agent={agent} />
    </>
  );
  return (
    <Page narrow title={agent.name} parent={{ title: 'Agents', href: paths.agents }} actions={actions}>
      <Details agent={agent} />
    </Page>
  );
}
