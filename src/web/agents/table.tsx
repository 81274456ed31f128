import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { formatUsage } from '../../protocol/agent-text.ts';
import type { HistoryView } from '../../protocol/operations/agents.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { DAY, formatElapsed } from '../../protocol/time.ts';
import { paths } from '../paths.ts';
import { Avatar } from '../ui/avatar.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { quantile } from './answer-chart.tsx';
import { Legend, StatusBars, useAgentHistories } from './charts.tsx';
import { AgentMenu, MainControlButton } from './controls.tsx';
import { AgentActivity, AgentStatus, formatHosts, TypeTag } from './properties.tsx';

function Row({ agent, history }: { agent: AgentView; history: HistoryView | undefined }): ReactNode {
  const { wilco } = useWorkspace();
  const { name, owner, queue, lastError } = agent;
  const median = history && quantile(history, 0.5);
  return (
    <tr data-agent={name}>
      <th scope="row">
        <div className="row">
          <Avatar name={name} agent size={28} />
          <div className="grow">
            <div className="row">
              <Link className="truncate" href={paths.agent(name)}>
                {name}
              </Link>
              <TypeTag agent={agent} />
            </div>
            <p className="subtext" title={formatHosts(agent)}>
              {owner} · {formatHosts(agent)}
            </p>
          </div>
        </div>
      </th>
      <td>
        <AgentStatus agent={agent} />
        <p className="subtext">
          <AgentActivity agent={agent} />
        </p>
        {lastError && wilco.now() - lastError.at < DAY && (
          <p className="subtext" title={lastError.text}>
            <span className="field-error">Error at {formatDateTime(lastError.at)}:</span> {lastError.text}
          </p>
        )}
      </td>
      <td className="wide-only">{queue || <span className="muted">0</span>}</td>
      <td className="wide-only">
        {history && <StatusBars slots={history.slots} />}
        {median !== undefined && <p className="subtext">answers in {formatElapsed(median)}</p>}
      </td>
      <td className="wide-only muted">{formatUsage(agent)}</td>
      <td>
        <div className="row controls">
          <MainControlButton agent={agent} small />
          <AgentMenu agent={agent} small />
        </div>
      </td>
    </tr>
  );
}

/**
 * The user's own agents come first. Rows are sorted by name, never by status, so that no row moves under the pointer.
 */
export function AgentTable(): ReactNode {
  const { me, agents } = useWorkspace();
  const histories = useAgentHistories().data?.agents;
  const isMine = ({ owner }: AgentView): number => Number(owner === me.name);
  return (
    <>
      <table className="table agent-table">
        <thead>
          <tr>
            <th>Agent</th>
            <th>Status</th>
            <th className="wide-only">Queue</th>
            <th className="wide-only">Last 24 hours</th>
            <th className="wide-only">Today</th>
            <th>
              <span className="visually-hidden">Controls</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {agents
            .toSorted((a, b) => isMine(b) - isMine(a) || a.name.localeCompare(b.name))
            .map((agent) => (
              <Row key={agent.pubkey} agent={agent} history={histories?.find(({ name }) => name === agent.name)} />
            ))}
        </tbody>
      </table>
      <Legend />
    </>
  );
}
