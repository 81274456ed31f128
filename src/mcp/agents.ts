// The tools that look after other agents.
import { order } from '../client/control.ts';
import type { Wilco } from '../client/wilco.ts';
import { WilcoError } from '../protocol/errors.ts';
import { reading, tool, word } from './tool.ts';
import { agentLine, clockOf } from './words.ts';

const name = word.describe("An agent's handle.");

const statusOf = async (wilco: Wilco, name: string): Promise<string> =>
  agentLine(await wilco.call('agents.get', { name }), clockOf(wilco));

const status = tool(
  'How an agent stands, or all of them. `asleep` is fine: an ask wakes it. `crashed` calls for agent_restart.',
  { name: name.optional() },
  async ({ name }, { wilco }) => {
    if (name) return [await statusOf(wilco, name)];
    const agents = await wilco.call('agents.list', {});
    return agents.length > 0 ? agents.map((agent) => agentLine(agent, clockOf(wilco))) : ['There is no agent.'];
  },
);

const ping = tool(
  "Test the relay, host and runtime of one of your owner's agents, with no model call. An error names the leg that failed.",
  { name },
  async ({ name }, { wilco }) => {
    await order(wilco, (await wilco.call('agents.get', { name })).pubkey, 'ping');
    return ['Relay, host and runtime all answer.', await statusOf(wilco, name)];
  },
);

const restart = tool(
  "Restart another of your owner's agents that has crashed or hangs. What waits for it goes on: do not ask again.",
  { name },
  async ({ name }, { wilco }) => {
    const { pubkey } = await wilco.call('agents.get', { name });
    if (pubkey === wilco.pubkey) {
      throw new WilcoError('user_error', 'That is you, and a restart would end this turn. Ask your owner to do it.');
    }
    await order(wilco, pubkey, 'restart');
    return ['Restarted.', await statusOf(wilco, name)];
  },
);

export const agents = { agent_status: reading(status), agent_ping: ping, agent_restart: restart };
