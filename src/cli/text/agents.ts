import { formatRespondTo, formatSandbox, formatUsage } from '../../protocol/agent-text.ts';
import { formatConfirmation } from '../../protocol/confirmation.ts';
import type { Clock } from '../../protocol/explain.ts';
import { describeSettings } from '../../protocol/settings-text.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { formatSpan } from '../../protocol/time.ts';
import type { AgentWithSettings } from '../agent-settings.ts';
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

export const formatAgentStatus = ({ status, reason }: AgentView): string =>
  paintStatus(status) + (reason && reason !== status ? ` (${reason.replaceAll('_', ' ')})` : '');

function formatHosts({ type, hosts }: AgentView, clock: Clock): string {
  if (type === 'outside') return 'outside';
  const formatSilence = (since: number | null): string =>
    since === null ? '' : ` (silent since ${clock.format(since)})`;
  return hosts.map(({ name, silentSince }) => name + formatSilence(silentSince)).join(', ');
}

/** Shows whether an agent is making progress or is stuck. */
function formatActivity({ tool, progressAt, until }: AgentView, clock: Clock): string {
  if (until !== null) return `next try at ${clock.format(until)}`;
  return progressAt === null
    ? ''
    : `${tool ? `${excerpt(tool, 40)}; ` : ''}progress ${formatSpan(clock.now - progressAt)} ago`;
}

/** Columns that are empty for every agent are left out. */
export function agentTable(agents: AgentView[], clock: Clock): string[] {
  if (agents.length === 0) return ['There are no agents yet. Add one with `wilco agents add`.'];
  const columns = Object.entries<(agent: AgentView) => string>({
    AGENT: ({ name }) => name,
    STATUS: formatAgentStatus,
    NOW: (agent) => formatActivity(agent, clock),
    QUEUE: ({ queue }) => String(queue),
    RESTARTS: ({ restarts }) => (restarts > 0 ? String(restarts) : ''),
    TODAY: formatUsage,
    SANDBOX: formatSandbox,
    OWNER: ({ owner }) => owner,
    HOST: (agent) => formatHosts(agent, clock),
    WAITING: formatConfirmation,
    'LAST ERROR': ({ lastError }) => (lastError ? `${clock.format(lastError.at)} ${excerpt(lastError.text, 60)}` : ''),
  }).filter(([, cell]) => agents.some((agent) => cell(agent) !== ''));
  return table([
    headings(...columns.map(([heading]) => heading)),
    ...agents.map((agent) => columns.map(([, cell]) => cell(agent))),
  ]);
}

function settingRows({ settings }: AgentWithSettings): Record<string, string> {
  if (settings === null) return { settings: 'unknown while its host does not answer' };
  return settings
    ? Object.fromEntries(describeSettings({ ...settings, instructions: excerpt(settings.instructions ?? '') }))
    : {};
}

/** A value with several lines gets a row for each. */
const toRows = ([label, value]: [string, string]): string[][] =>
  value === '' ? [] : value.split('\n').map((line, index) => [index === 0 ? label : '', line]);

export function agentCard(agent: AgentWithSettings, clock: Clock): string[] {
  const { name, owner, pid, queue, restarts, lastError } = agent;
  const rows = Object.entries({
    now: formatActivity(agent, clock),
    owner,
    waiting: formatConfirmation(agent),
    answers: formatRespondTo(agent),
    host: formatHosts(agent, clock),
    sandbox: formatSandbox(agent),
    ...settingRows(agent),
    queue: String(queue),
    pid: String(pid ?? ''),
    restarts: String(restarts || ''),
    today: formatUsage(agent),
    'last error': lastError ? `at ${clock.format(lastError.at)}:` : '',
  }).flatMap(toRows);
  return [
    `${paint('bold', `@${name}`)}  ${formatAgentStatus(agent)}`,
    ...indent([...table(rows), ...indent(lastError?.text ?? [])]),
  ];
}
