import type { AgentSpec } from '../../home/agents.ts';
import { audienceOf, usageOf } from '../../protocol/agent-words.ts';
import type { Clock } from '../../protocol/explain.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { formatSpan } from '../../protocol/time.ts';
import { paint, type Style } from '../output.ts';
import { excerpt, headings, indent, table } from './layout.ts';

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

function hostsOf({ type, hosts }: AgentView, clock: Clock): string {
  if (type === 'outside') return 'outside';
  const silence = (since: number | null): string => (since === null ? '' : ` (silent since ${clock.format(since)})`);
  return hosts.map(({ name, silentSince }) => name + silence(silentSince)).join(', ');
}

/** What tells dead from thinking. */
function activityOf({ tool, progressAt, until }: AgentView, clock: Clock): string {
  if (until !== null) return `tried again at ${clock.format(until)}`;
  return progressAt === null
    ? ''
    : `${tool ? `${excerpt(tool, 40)}; ` : ''}progress ${formatSpan(clock.now - progressAt)} ago`;
}

/** Columns that no agent has anything in are left out. */
export function agentTable(agents: AgentView[], clock: Clock): string[] {
  if (agents.length === 0) return ['There is no agent yet. Add one with `wilco agents add`.'];
  const columns = Object.entries<(agent: AgentView) => string>({
    AGENT: ({ name }) => name,
    STATUS: statusOf,
    NOW: (agent) => activityOf(agent, clock),
    QUEUE: ({ queue }) => String(queue),
    RESTARTS: ({ restarts }) => (restarts > 0 ? String(restarts) : ''),
    TODAY: usageOf,
    OWNER: ({ owner }) => owner,
    HOST: (agent) => hostsOf(agent, clock),
    'LAST ERROR': ({ lastError }) => (lastError ? `${clock.format(lastError.at)} ${excerpt(lastError.text, 60)}` : ''),
  }).filter(([, cell]) => agents.some((agent) => cell(agent) !== ''));
  return table([
    headings(...columns.map(([heading]) => heading)),
    ...agents.map((agent) => columns.map(([, cell]) => cell(agent))),
  ]);
}

/** A command line is left out, since it may hold a secret. */
const settingsOf = ({ preset, runtime, model, cwd, worktree }: AgentSpec): Record<string, string> => ({
  runtime: preset ?? `its own --${runtime.type} command`,
  model: model ?? '',
  'works in': worktree ? `worktrees of ${cwd}` : cwd,
});

export function agentCard(agent: AgentView, clock: Clock, spec?: AgentSpec): string[] {
  const { name, owner, pid, queue, restarts, lastError } = agent;
  const rows = Object.entries({
    now: activityOf(agent, clock),
    owner,
    answers: audienceOf(agent),
    host: hostsOf(agent, clock),
    ...(spec && settingsOf(spec)),
    queue: String(queue),
    pid: String(pid ?? ''),
    restarts: String(restarts || ''),
    today: usageOf(agent),
    'last error': lastError ? `at ${clock.format(lastError.at)}:` : '',
  }).filter(([, value]) => value !== '');
  return [
    `${paint('bold', `@${name}`)}  ${statusOf(agent)}`,
    ...indent([...table(rows), ...indent(lastError?.text ?? [])]),
  ];
}
