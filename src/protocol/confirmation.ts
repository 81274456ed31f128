// What to tell a person whose key was reset, about a host or an agent that does not obey the new key yet.
import type { AgentView } from './shapes.ts';

// Each of these three follows the word "run".
export const confirmOnHost = (host: string): string => `\`wilco hosts confirm\` on ${host}`;

export const attestAgain = (agent: string): string =>
  `\`wilco agents add ${agent} --outside --key-file F\` to attest ${agent} again`;

export function confirmAgent({ name, hosts }: AgentView): string {
  const host = hosts.find((it) => it.awaitsConfirmation);
  return host ? confirmOnHost(host.name) : attestAgain(name);
}

/** Empty for an agent that obeys its owner's key. */
export const formatConfirmation = (agent: AgentView): string =>
  agent.awaitsConfirmation ? `${agent.owner}'s new key is not confirmed: run ${confirmAgent(agent)}` : '';
