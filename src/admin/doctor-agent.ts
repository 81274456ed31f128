// The answer of the agent named `doctor`. Anyone may ask it, so it reports only what every member may know.
// The `wilco doctor` command is in doctor/.
import type { Wilco } from '../client/wilco.ts';
import type { AgentView } from '../protocol/shapes.ts';
import { formatSpan } from '../protocol/time.ts';
import { DOCTOR_HANDLE } from './names.ts';

const MAX_LISTED = 20;
const UNAVAILABLE_STATUSES = ['stalled', 'held', 'crashed', 'stopped', 'offline'];

const listFormat = new Intl.ListFormat('en-GB');

const formatList = (items: string[]): string =>
  listFormat.format(
    items.length > MAX_LISTED ? [...items.slice(0, MAX_LISTED), `${items.length - MAX_LISTED} more`] : items,
  );

function describeHosts(agents: AgentView[], now: number): string[] {
  const described = agents.flatMap(({ hosts, owner }) =>
    hosts.map(({ name, online, silentSince }) => {
      const silence = silentSince === null ? 'not started yet' : `silent for ${formatSpan(now - silentSince)}`;
      return `${name} (${owner}'s, ${online ? 'up' : silence})`;
    }),
  );
  return [...new Set(described)];
}

/** Handles are written without `@`. Otherwise the report would mention, and so ask, everyone that it names. */
export async function describeWorkspace(wilco: Wilco): Promise<string> {
  const [{ url }, members, agents] = await Promise.all([
    wilco.call('me', {}),
    wilco.call('who', {}),
    wilco.call('agents.list', {}),
  ]);
  const people = members.filter(({ type, archived }) => type === 'person' && !archived).map(({ name }) => name);
  const others = agents.filter(({ name }) => name !== DOCTOR_HANDLE);
  const unavailable = others.filter(({ status }) => UNAVAILABLE_STATUSES.includes(status)).map(({ name }) => name);
  const summary =
    unavailable.length === 0
      ? 'All is well.'
      : `Mentions of ${formatList(unavailable)} will have to wait. Run \`wilco agents status ${unavailable[0]}\` for details.`;
  return [
    summary,
    '',
    `- Relay: up at ${url}`,
    `- Hosts: ${formatList(describeHosts(agents, wilco.now()))}`,
    `- People: ${formatList(people)}`,
    `- Agents: ${others.length > 0 ? formatList(others.map(({ name, status }) => `${name} (${status})`)) : 'only me so far'}`,
    '',
    'I do not use a model, so this report is all I can give. Run `wilco doctor` on a machine for a much fuller check of it.',
    'To add a coding agent, name its runtime (claude, codex, gemini, …):',
    '`wilco agents add scout --runtime claude --cwd ~/code/app --worktree`',
    'With `--worktree`, each task gets a branch for you to review and land. Leave it out if that is no git repository.',
  ].join('\n');
}
