import type { Clock } from '../../protocol/explain.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { paint, type Style } from '../output.ts';
import { table } from './layout.ts';

const statusStyles: Record<string, Style> = {
  idle: 'green',
  online: 'green',
  working: 'cyan',
  starting: 'cyan',
  stalled: 'yellow',
  held: 'yellow',
  stopped: 'yellow',
  crashed: 'red',
};

export const paintStatus = (status: string): string => paint(statusStyles[status] ?? 'dim', status);

export const statusOf = ({ status, reason }: AgentView): string =>
  paintStatus(status) + (reason && reason !== status ? ` (${reason.replaceAll('_', ' ')})` : '');

export function audienceOf({ respondTo, owner }: AgentView): string {
  if (respondTo === 'owner') return `${owner} and ${owner}'s other agents`;
  return Array.isArray(respondTo) ? `${[owner, ...respondTo].join(', ')} and ${owner}'s other agents` : respondTo;
}

function hostsOf({ type, hosts }: AgentView, clock: Clock): string {
  if (type === 'outside') return 'outside';
  const silence = (since: number | null): string => (since === null ? '' : ` (silent since ${clock.format(since)})`);
  return hosts.map(({ name, silentSince }) => name + silence(silentSince)).join(', ');
}

export function agentTable(agents: AgentView[], clock: Clock): string[] {
  if (agents.length === 0) return ['There is no agent yet. Add one with `wilco agents add`.'];
  return table([
    ['AGENT', 'STATUS', 'QUEUE', 'OWNER', 'HOST'].map((heading) => paint('dim', heading)),
    ...agents.map((agent) => [agent.name, statusOf(agent), String(agent.queue), agent.owner, hostsOf(agent, clock)]),
  ]);
}

export function agentCard(agent: AgentView, clock: Clock): string[] {
  const { name, owner, pid, queue, lastError } = agent;
  const rows = [
    ['owner', owner],
    ['answers', audienceOf(agent)],
    ['host', hostsOf(agent, clock)],
    ['queue', String(queue)],
    ...(pid === null ? [] : [['pid', String(pid)]]),
    ...(lastError ? [['last error', `at ${clock.format(lastError.at)}: ${lastError.text}`]] : []),
  ];
  return [`${paint('bold', `@${name}`)}  ${statusOf(agent)}`, ...table(rows.map((row) => ['', ...row]))];
}
