// Formats an agent's details as text, for the CLI and the web app.
import type { AgentView } from './shapes.ts';
import { formatCost } from './usage-text.ts';

export function formatRespondTo({ respondTo, owner }: AgentView): string {
  if (respondTo === 'owner') return `${owner} and ${owner}'s other agents`;
  return Array.isArray(respondTo) ? `${[owner, ...respondTo].join(', ')} and ${owner}'s other agents` : respondTo;
}

export function formatUsage({ usage }: AgentView): string {
  if (!usage || usage.turns === 0) return '';
  const { turns, tokens, costUsd } = usage;
  const figures = [
    turns === 1 ? '1 turn' : `${turns} turns`,
    tokens !== null && `${tokens.toLocaleString('en')} tokens`,
    costUsd !== null && formatCost(costUsd),
  ];
  return figures.filter(Boolean).join(', ');
}

/** Empty for a chat or an outside agent, which Wilco does not start. */
export function formatSandbox({ type, sandbox }: AgentView): string {
  if (type !== 'hosted') return '';
  return sandbox ? 'yes' : 'no';
}
