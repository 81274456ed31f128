import type { Wilco } from '../client/wilco.ts';
import { attesterOf, type HostedAgent, readAgent } from '../home/agents.ts';
import { Home } from '../home/home.ts';
import type { AgentView } from '../protocol/shapes.ts';

/** The agent's settings, if the caller owns the agent and it runs on this machine. */
export async function findLocalAgent(wilco: Wilco, { pubkey, owner }: AgentView): Promise<HostedAgent | undefined> {
  const agent = readAgent(new Home(), pubkey);
  if (!agent || attesterOf(agent) === wilco.pubkey) return agent;
  // The owner's key may have changed since it attested the agent.
  return owner === (await wilco.call('me', {})).me.name ? agent : undefined;
}
