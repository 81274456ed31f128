// What the agent `doctor` answers. Anyone may ask it, so it tells only what every member may know.
// The command `wilco doctor` is in doctor/.
import type { Wilco } from '../client/wilco.ts';
import type { AgentView } from '../protocol/shapes.ts';
import { formatSpan } from '../protocol/time.ts';
import { DOCTOR } from './names.ts';

const LISTED = 20;
const TROUBLED = ['stalled', 'held', 'crashed', 'stopped', 'offline'];

const inWords = new Intl.ListFormat('en-GB');

const list = (items: string[]): string =>
  inWords.format(items.length > LISTED ? [...items.slice(0, LISTED), `${items.length - LISTED} more`] : items);

function hostsOf(agents: AgentView[], now: number): string[] {
  const described = agents.flatMap(({ hosts, owner }) =>
    hosts.map(({ name, online, silentSince }) => {
      const silence = silentSince === null ? 'not started yet' : `silent for ${formatSpan(now - silentSince)}`;
      return `${name} (${owner}'s, ${online ? 'up' : silence})`;
    }),
  );
  return [...new Set(described)];
}

/** Handles stand without their `@`, or the report would ask everyone that it names. */
export async function describeWorkspace(wilco: Wilco): Promise<string> {
  const [{ url }, members, agents] = await Promise.all([
    wilco.call('me', {}),
    wilco.call('who', {}),
    wilco.call('agents.list', {}),
  ]);
  const people = members.filter(({ type, archived }) => type === 'person' && !archived).map(({ name }) => name);
  const others = agents.filter(({ name }) => name !== DOCTOR);
  const troubled = others.filter(({ status }) => TROUBLED.includes(status)).map(({ name }) => name);
  const verdict =
    troubled.length === 0
      ? 'All is well.'
      : `Mentions of ${list(troubled)} will have to wait. \`wilco agents status ${troubled[0]}\` tells more.`;
  return [
    verdict,
    '',
    `- Relay: up at ${url}`,
    `- Hosts: ${list(hostsOf(agents, wilco.now()))}`,
    `- People: ${list(people)}`,
    `- Agents: ${others.length > 0 ? list(others.map(({ name, status }) => `${name} (${status})`)) : 'only me so far'}`,
    '',
    'I need no model, and this is all I can say. The command `wilco doctor` checks much more, on the machine it is run on.',
    'To add a coding agent, name its runtime (claude, codex, gemini, …):',
    '`wilco agents add scout --runtime claude --cwd ~/code/app`',
  ].join('\n');
}
