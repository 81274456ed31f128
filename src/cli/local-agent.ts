import type { Wilco } from '../client/wilco.ts';
import { type HostedAgent, readAgent } from '../home/agents.ts';
import { Home } from '../home/home.ts';
import type { AgentView } from '../protocol/shapes.ts';

/** The agent's settings, if the caller owns the agent and it runs on this machine. */
export function findLocalAgent(wilco: Wilco, { pubkey }: AgentView): HostedAgent | undefined {
  const agent = readAgent(new Home(), pubkey);
  return agent?.authTag[1] === wilco.pubkey ? agent : undefined;
}
