// The title and the description of a new pull request.
import { shortId } from '../../protocol/explain.ts';
import type { Check } from '../../protocol/tasks.ts';

const MAX_TITLE_LENGTH = 250;
const MAX_QUOTED_LENGTH = 4000;
const CHECK_LINES = 20;

export interface Described {
  task: string;
  /** The commit message that the owner gave. */
  message: string;
  request: string;
  check: Check | null;
  agents: string[];
}

/** In a code block, a name mentions nobody on the forge, and "fixes #1" closes nothing. */
function codeBlock(text: string): string {
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function describeCheck(check: Check | null): string[] {
  if (!check) return ['No check is set for this work.'];
  const verdict = { passed: 'It passed.', failed: '**It failed.**', running: '**It had not finished.**' }[check.status];
  const end = check.output.trimEnd().split('\n').slice(-CHECK_LINES).join('\n').slice(-MAX_QUOTED_LENGTH);
  return end === '' ? [verdict] : [`${verdict} Its output ends with:`, codeBlock(end)];
}

const linesOf = (message: string): string[] => message.split(/\r\n?|\n/);

export const titleOf = (message: string): string =>
  [...(linesOf(message)[0] ?? '')].slice(0, MAX_TITLE_LENGTH).join('');

export function describe({ task, message, request, check, agents }: Described): string {
  const asked = request.length > MAX_QUOTED_LENGTH ? `${request.slice(0, MAX_QUOTED_LENGTH)}…` : request;
  const names = new Intl.ListFormat('en-GB').format(agents.map((name) => `\`${name}\``));
  return [
    linesOf(message).slice(1).join('\n').trim(),
    ...(asked === '' ? [] : ['### What was asked', codeBlock(asked)]),
    '### The check',
    ...describeCheck(check),
    `Written by ${names} in the Wilco task \`${shortId(task)}\`. Failed checks, and comments by people with write access, go back to the agent.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
